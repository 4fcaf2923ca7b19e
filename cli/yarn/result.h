/* What an import comes to: queues, notes on what was dropped or changed, or a refusal.
 *
 * Of several refusals the one on the first line stands. So a reader needs no error path: it goes on with a default. */
#pragma once

#include "base/json/parse.h"

/* A tag or a property of the file. */
struct entry {
    const char *name; /* as it is written */
    int line;
    const char *raw_text;
    char *text;    /* without the space around it */
    int text_line; /* 0 if it is `line` */
};

struct outcome;

/* A refusal is left in `error`. */
struct outcome *outcome_create(struct error *error);
/* Frees it. Returns what yarn_import() does. */
cJSON *outcome_finish(struct outcome *outcome);

void outcome_refuse(struct outcome *outcome, const struct entry *entry, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Berth cannot express the entry, or a part of it. An entry is listed once for each reason. */
void outcome_drop(struct outcome *outcome, const struct entry *entry, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The entry is carried over, but not as one might expect. */
void outcome_warn(struct outcome *outcome, const struct entry *entry, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The settings of a queue, to be filled in. The outcome owns them. */
cJSON *outcome_root(struct outcome *outcome);
/* Whether there is any queue below the root. */
bool outcome_has_queues(const struct outcome *outcome);
/* Finds or adds the child. NULL, with `origin` refused, if Berth can have no such queue. */
cJSON *outcome_child(struct outcome *outcome, const cJSON *parent, const char *name, const struct entry *origin);
/* The object of that name in a queue's settings, which is added if it is not there. */
cJSON *outcome_group(cJSON *queue, const char *name);
/* Gives the leaf's jobs the memory that they would have in YARN, where none is without. Its shares and limits often
 * count memory alone, and would not bind a job that reserves none. A parent would pass it on to queues that are not the
 * file's. */
void outcome_put_default_memory(cJSON *leaf);
