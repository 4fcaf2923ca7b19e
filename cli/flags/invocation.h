/* One command line, read against its command's tables. Flags are named without their dashes. */
#pragma once

#include "cli/flags/command.h"

#include <stdint.h>

struct client;

struct setting {
    const struct flag *flag;
    char *text; /* of a switch: "true" or "false" */
    enum { SETTING_FROM_FLAG, SETTING_FROM_ENVIRONMENT, SETTING_FROM_FALLBACK } source;
};

struct invocation {
    const struct command *command;
    GArray *settings; /* of struct setting, in the order given; one a flag, unless it repeats */
    char **operands;  /* ends with NULL */
    int operand_count;
    int dashes_at; /* how many operands came before "--"; -1 without one */
    bool wants_help;
    struct client *client; /* made by the first request */
    int exit_status;       /* for a command that ran to its end */
};

/* `words` follow the command's name, end with NULL, and must outlive the invocation, which is to be released whether or
 * not this succeeds. */
bool invocation_parse(struct invocation *invocation, const struct command *command, char **words, struct error *error);
void invocation_release(struct invocation *invocation);

/* NULL when the flag has no value from anywhere, or the command has no such flag. */
const struct setting *invocation_setting(const struct invocation *invocation, const char *name);
const char *invocation_text(const struct invocation *invocation, const char *name);
bool invocation_switch(const struct invocation *invocation, const char *name);
/* Every value of a flag that repeats, ending with NULL. Free it with g_strfreev(). */
char **invocation_texts(const struct invocation *invocation, const char *name);

/* These leave the result alone when the flag has no value. */
bool invocation_integer(const struct invocation *invocation, const char *name, int64_t least, int64_t most,
                        int64_t *result, struct error *error);
bool invocation_duration(const struct invocation *invocation, const char *name, int64_t *result_ms,
                         struct error *error);

/* Names the flag, or the variable, that the setting came from as the field at fault. Returns false. */
bool invocation_blame(const struct setting *setting, struct error *error);
