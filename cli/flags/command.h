/* Commands and their flags, as data. Parsing, help, completion and the man page all read these tables. */
#pragma once

#include "base/error.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_UNAVAILABLE = 3,
    EXIT_TIMED_OUT = 124,
    EXIT_NO_TASK_CODE = 125, /* `berth run` failed, and no task's own code says so */
};

struct cJSON;
struct field_table;
struct invocation;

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

/* Which fields of a job, a queue or a node get flags. */
struct field_flags {
    const struct field_table *table;
    bool is_change;      /* only those that may change */
    const char *without; /* one that has a command of its own */
};

/* Flags under one heading, which several commands may share. Read them with flag_group_flags(). */
struct flag_group {
    const char *title;
    const struct flag *flags;
    struct field_flags fields;
};

const struct flag *flag_group_flags(const struct flag_group *group);

enum { COMMAND_GROUPS_MAX = 4 };

struct command {
    const char *name; /* one word, or two */
    const char *alias;
    /* Such as "JOB", "[NODE]", "JOB..." or "FILE | -- COMMAND...": the form decides how many are accepted. */
    const char *operands;
    const char *summary;  /* one line */
    const char *details;  /* paragraphs, one to a line */
    const char *examples; /* one to a line */
    const struct flag *flags;
    const struct flag_group *groups[COMMAND_GROUPS_MAX];
    bool flags_end_at_operand; /* what follows the first operand belongs to the user's own command */
    int failure_status;        /* replaces the usual statuses, where those could be taken for a task's */
    bool (*run)(struct invocation *invocation, struct error *error);
};

/* The commands under one heading of the help. A section without a title is listed nowhere. */
struct command_section {
    const char *title;
    const struct command *const *commands; /* ends with NULL */
};

/* Ends with a section that has no commands. */
extern const struct command_section command_sections[];

/* The command that the first two words name, or else the first; `used` is how many that took. NULL if neither. */
const struct command *command_find(char *const *words, int *used);
/* The commands that are listed, in order. */
GPtrArray *command_list(void);
/* The command's own flags, then its groups'. Where two have one name the first stands. */
GPtrArray *command_flags(const struct command *command);
/* By its long name. NULL if the command has none such. */
const struct flag *command_find_flag(const struct command *command, const char *name);
/* The environment variable that stands for the flag. Free it. */
char *flag_variable(const struct flag *flag);
