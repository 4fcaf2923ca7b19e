/* Options as Slurm's commands take them, read against a table.
 *
 * The rules are getopt_long's: a long name may be cut short while it is unique, letters may share a dash, and a value
 * follows an "=" or the letter, or is the next word. An option can come from a script's directive, from a variable or
 * from the command line. Each of these overrides those before it, and within one the last stands. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

enum treatment {
    OPTION_OBEYED,
    OPTION_KEPT,    /* cannot change what runs, and is worth a label */
    OPTION_IGNORED, /* cannot change what runs */
    OPTION_REFUSED, /* reading it fails, with its `help` as the reason */
};

/* A table ends with a row that has no name. Every command also has --help, --usage and --version. */
struct slurm_option {
    const char *name;
    char letter;
    const char *value; /* what help calls it; NULL for a switch, and in brackets if it may be left out */
    const char *help;
    const char *variable; /* what follows one of the syntax's prefixes in a variable that stands for it */
    enum treatment treatment;
    unsigned only;     /* in a table that commands share: the `variant` of each that has it, or 0 for all */
    const char *alias; /* a second long name */
    const char *form;  /* if only some values can be honoured: a regular expression for the whole of those */
};

struct slurm_syntax {
    const struct slurm_option *options;
    unsigned variant;
    const char *prefixes[3];     /* such as "SQUEUE_" */
    bool options_end_at_operand; /* what follows the first operand belongs to the user's own program */
};

enum origin { FROM_DIRECTIVE, FROM_VARIABLE, FROM_COMMAND_LINE };

struct given {
    const struct slurm_option *option;
    char *text; /* empty for a switch, and for a value that was left out */
    enum origin origin;
};

struct options {
    const struct slurm_syntax *syntax;
    GArray *given;       /* of struct given, by origin and then in the order read */
    GPtrArray *operands; /* of texts, with a NULL after the last */
};

struct options *options_new(const struct slurm_syntax *syntax);
void options_free(struct options *options);
typedef struct options options_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(options_t, options_free)

/* `words` end with NULL, and are copied. */
bool options_read(struct options *options, char *const *words, enum origin origin, struct error *error);
bool options_read_variables(struct options *options, struct error *error);
/* As if it had been read. The table must have it. */
void options_add(struct options *options, const char *name, const char *text, enum origin origin);
/* As if it had never been given. */
void options_drop(struct options *options, const char *name);

/* These take an option's long name, and give NULL if it was not given. */
const struct given *options_find(const struct options *options, const char *name);
const char *options_text(const struct options *options, const char *name);
/* For one that may be repeated: the values from the strongest origin, with commas between. Free it. */
char *options_joined(const struct options *options, const char *name);
/* Leaves `result` alone if the option was not given. */
bool options_integer(const struct options *options, const char *name, int64_t least, int64_t most, int64_t *result,
                     struct error *error);

/* Each names the option as the field at fault, and returns false. */
bool options_blame(const char *name, struct error *error);
bool options_refuse(const char *name, struct error *error, const char *format, ...) G_GNUC_PRINTF(3, 4);

void options_print_help(const struct slurm_syntax *syntax, FILE *out);
