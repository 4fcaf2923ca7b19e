/* One flag of a command, as data. */
#pragma once

#include "base/error.h"

struct cJSON;

/* Turns a flag's text into a JSON value. NULL on failure. */
typedef struct cJSON *flag_encoder(const char *text, struct error *error);

/* A table of flags ends with one that has no name. */
struct flag {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    const char *field;    /* the dotted JSON field that body_apply_flags() sets, if any */
    flag_encoder *encode; /* NULL sends a switch as a boolean, and anything else as a string */
    const char *fallback;
    const char *const *choices;
    char letter;
    bool repeats;
    bool secret;           /* wiped from the command line, which other users can read */
    bool from_environment; /* --node-timeout falls back on BERTH_NODE_TIMEOUT */
};

/* A mistake in the command line itself. Returns false. */
#define flag_misuse(error, ...) error_set_code(error, ERROR_INVALID, "usage", __VA_ARGS__)
