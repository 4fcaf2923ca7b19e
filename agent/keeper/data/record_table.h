/* A record of every attempt that the keeper remembers, in memory and backed by the journal. An attempt that has a
 * record is never started again. The record stays after the attempt's end, until the server has its status and its
 * files have expired (retention.h). */
#pragma once

#include "agent/keeper/data/journal.h"
#include "agent/keeper/process/processes.h"
#include "agent/logs/writer.h"
#include "base/list.h"
#include "protocol/task_status.h"

struct attempt_record {
    struct list link;            /* in `live`, `ended` or `archived` */
    struct process_trace *trace; /* owned; how to find its processes until it has ended, if it may have any */

    struct task_status status;
    int64_t ended_at_ms; /* by the wall clock */
    struct log_summary logs;
    char *place;                   /* once it has ended, if it had begun: where its files are (place.h) */
    struct log_writer *log_writer; /* borrowed, and not stored; NULL unless this keeper is running the attempt */
    bool is_acknowledged, is_archived;

    bool has_files;       /* logs or a directory, to be cleaned up */
    bool has_lost_files;  /* they have been */
    bool has_output_file; /* the job named one, so it has no logs */
    char attempt[];
};

static inline bool attempt_record_is_live(const struct attempt_record *record)
{
    return record->status.reason == REASON_NONE;
}

struct record_table {
    struct journal *journal;
    GHashTable *by_attempt;
    struct list live, ended; /* the latter in the order of their ends */
    struct list archived;    /* older ones, acknowledged, that are remembered only for their files */
    size_t archived_count;
    size_t version_count; /* of records in the journal, the outdated included */
    GString *scratch;
};

struct record_table *record_table_open(const char *path, struct error *error);
void record_table_close(struct record_table *records);

struct attempt_record *record_table_find(const struct record_table *records, const char *attempt);
/* A live record, not yet saved. */
struct attempt_record *record_table_add(struct record_table *records, const char *attempt);
/* Adds the record, as it now is, to the journal. */
void record_table_save(struct record_table *records, const struct attempt_record *record);
/* Takes the status's message, and saves the record. */
void record_table_end(struct record_table *records, struct attempt_record *record, struct task_status status,
                      int64_t wall_ms);

/* Moves it from `ended` to the end of `archived`. The journal does not tell the two apart. */
void record_table_archive(struct record_table *records, struct attempt_record *record);
/* The journal keeps the record until it is compacted, so it may be back after a restart. */
void record_table_forget(struct record_table *records, struct attempt_record *record);
/* Rewrites the journal if most of it is outdated. */
bool record_table_compact(struct record_table *records, struct error *error);
