/* A task's own token. Its node makes the secret, and a heartbeat gives the server the hash. The task starts once that
 * has been answered, so the token works at once, on every replica. The secret is only ever in the task's environment
 * and in the memory of its agent and keeper. */
#pragma once

#include "agent/attempts/hostfiles.h"
#include "base/client/client.h"

/* Gives the spec a new token and the way to the server, or else a refusal. Returns the token's hash, in hexadecimal,
 * for the caller to free. */
char *credential_provide(struct hostfiles *hostfiles, struct task_spec *spec, const struct client_config *client);
