/* What an import comes to: queues, notes on what was dropped or changed, or a refusal.
 *
 * Of several refusals the one on the first line stands. So a reader needs no error path: it goes on with a default. */
#pragma once

#include "base/json/parse.h"

/* A tag or a property of the file. */
struct yarn_property {
    const char *name; /* as it is written */
    int line;
    const char *raw_text;
    char *text;    /* without the space around it */
    int text_line; /* 0 if it is `line` */
};

struct import_result;

/* A refusal is left in `error`. */
struct import_result *result_create(struct error *error);
/* Frees it. Returns what yarn_import() does. */
cJSON *result_finish(struct import_result *result);

void result_refuse(struct import_result *result, const struct yarn_property *property, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Berth cannot express the property, or a part of it. A property is listed once for each reason. */
void result_drop(struct import_result *result, const struct yarn_property *property, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The property is carried over, but not as one might expect. */
void result_warn(struct import_result *result, const struct yarn_property *property, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The settings of a queue, to be filled in. The result owns them. */
cJSON *result_root(struct import_result *result);
/* Whether there is any queue below the root. */
bool result_has_queues(const struct import_result *result);
/* Finds or adds the child. NULL, with `origin` refused, if Berth can have no such queue. */
cJSON *result_child(struct import_result *result, const cJSON *parent, const char *name,
                    const struct yarn_property *origin);
/* The object of that name in a queue's settings, which is added if it is not there. */
cJSON *result_group(cJSON *queue, const char *name);
/* Gives the leaf's jobs the memory that they would have in YARN, where none is without. Its shares and limits often
 * count memory alone, and would not bind a job that reserves none. A parent would pass it on to queues that are not the
 * file's. */
void result_put_default_memory(cJSON *leaf);
