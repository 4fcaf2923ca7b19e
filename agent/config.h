/* What the agent's flags say. */
#pragma once

#include "base/client/client.h"
#include "base/readiness.h"

/* The agent copies what it needs, and checks it all. Every field but `client` may be left zero. */
struct agent_config {
    struct client_config client;
    const char *name;                       /* else the host's name */
    const char *address;                    /* else the host's name */
    const char *data_dir;                   /* else ~/.local/state/berth/agent-NAME */
    const char *resources;                  /* "cpu=64,memory=8Gi": each replaces what was detected */
    const char *const *labels;              /* "KEY=VALUE", ending with NULL; a repeated key has several values */
    const char *run_as;                     /* the account of every task */
    int64_t log_cap_bytes;                  /* for each stream of an attempt; else none */
    const char *registry_auth;              /* a file of passwords */
    const char *const *insecure_registries; /* each HOST[:PORT], ending with NULL */
    bool is_development;                    /* tasks run as the caller, and stop when the agent ends in any way */
    struct readiness *readiness;            /* borrowed: it is told how the heartbeats fare */
};
