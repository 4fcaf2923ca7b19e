/* A model and its scheduler behind the real routes, with no server, store or clock. It plays a script whose lines are
 *
 *     WHO METHOD TARGET BODY     a request; WHO is "admin" or "ann"; ending in "!", it is also the idempotency key
 *     SECONDS                    time passes
 *
 * and asserts that a refusal is a 4xx that changes nothing, and that an answer is JSON. Ids start with "00000000-". */
#pragma once

#include "service/model/record/record.h"
#include "service/scheduler/scheduler.h"

#define STAGE_START_MS INT64_C(1700000000000)

struct stage {
    struct model *model;
    struct scheduler *scheduler;
    record_visitor *commit; /* is given the changes after each line */
    void *context;
};

/* Takes the model, and leads it. */
struct stage stage_open(struct model *model, record_visitor *commit, void *context);
void stage_play(struct stage *stage, const char *script);
void stage_close(struct stage *stage);

/* A record_visitor whose context is a model. The record must apply. */
void stage_apply(void *model, const struct record *record);
