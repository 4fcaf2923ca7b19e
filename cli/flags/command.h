/* Commands and their flags, as data. Parsing, help, completion and the man page all read these tables. */
#pragma once

#include "cli/flags/field_flags.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_UNAVAILABLE = 3,
    EXIT_TIMED_OUT = 124,
    EXIT_NO_TASK_CODE = 125, /* `berth run` failed, and no task's own code says so */
};

struct invocation;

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

/* The command's own flags, then its groups'. Where two have one name the first stands. */
GPtrArray *command_flags(const struct command *command);
/* By its long name. NULL if the command has none such. */
const struct flag *command_find_flag(const struct command *command, const char *name);
/* The environment variable that stands for the flag. Free it. */
char *flag_variable(const struct flag *flag);
