/* Showing an answer on stdout: as text, or with --json as the API gave it. */
#pragma once

#include "cli/remote.h"
#include "cli/text/table.h"

#include <stdio.h>

/* --json alone, and --json with --quiet for lists. */
extern const struct flag_group view_flags, view_list_flags;

/* A kind of list. */
struct listing {
    const char *plural;
    const char *key; /* the member that names an item, for --quiet */
    const struct column *columns;
};

/* Prints the answer and returns true, if --json was given. */
bool view_json(const struct invocation *invocation, const cJSON *answer);
void view_item(const struct column *columns, const cJSON *item);
void view_table(const struct column *columns, const cJSON *items);
/* Fetches a list, up to the command's --limit unless --all was given, and shows it. */
bool view_list(struct invocation *invocation, const struct listing *listing, const char *path, struct error *error);
/* Fetches and shows the member of a collection that the first operand names. */
bool view_named(struct invocation *invocation, const char *collection, const struct column *columns,
                struct error *error);

/* A request to make of each member of a collection that the operands name. */
struct view_change {
    const char *method, *collection;
    const char *done; /* such as "Deleted" */
    const char *rest; /* of the path, after the name */
    const cJSON *body;
    char **names; /* in place of the operands, if set */
};

/* Stops at the first that is refused. */
bool view_change(struct invocation *invocation, const struct view_change *change, struct error *error);

/* One line of data, made printable. */
void view_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
