/* Converts between the model's records, whose kinds are an enum, and the store's, whose kinds are names. */
#pragma once

#include "service/model/record/record.h"
#include "storage/snapshot/snapshot.h"

struct store_record records_to_store(const struct record *record);
/* A record of a kind that only a later release knows is skipped. */
bool records_apply(struct model *model, const struct store_record *record, struct error *error);

/* How far a snapshot has been loaded. Starts zeroed. */
struct records_cursor {
    enum record_kind kind; /* RECORD_KIND_COUNT at the end */
    guint done;            /* of that kind */
};

/* Applies up to `most` further records of the snapshot, in the order that the model needs. */
bool records_load(struct model *model, const struct store_snapshot *snapshot, struct records_cursor *cursor,
                  size_t most, struct error *error);
