/* Every attempt that the keeper remembers, backed by the journal. An attempt that is in it is never started again. */
#pragma once

#include "agent/keeper/data/journal.h"
#include "agent/keeper/process/processes.h"
#include "agent/logs/files.h"
#include "base/list.h"
#include "protocol/task_status.h"

struct execution;

struct entry {
    struct list link;            /* in `live`, `ended` or `archived` */
    struct execution *execution; /* not stored; NULL once it has ended, and in what a former keeper left */
    struct process_trace *trace; /* owned; how to find its processes until it has ended, if it may have any */

    struct task_status outcome;
    int64_t ended_at_ms; /* by the wall clock */
    struct log_summary logs;
    bool is_acknowledged, is_archived;

    bool has_files;       /* logs or a directory, to be cleaned up */
    bool has_lost_files;  /* they have been */
    bool has_output_file; /* the job named one, so it has no logs */
    char attempt[];
};

struct roster {
    struct journal *journal;
    GHashTable *by_attempt;
    struct list live, ended; /* the latter in the order of their ends */
    struct list archived;    /* older ones, acknowledged, that are remembered only for their files */
    size_t archived_count;
    size_t record_count; /* in the journal, the outdated included */
    GString *scratch;
};

struct roster *roster_open(const char *path, struct error *error);
void roster_close(struct roster *roster);

struct entry *roster_find(const struct roster *roster, const char *attempt);
/* A live entry, not yet noted. */
struct entry *roster_add(struct roster *roster, const char *attempt);
/* Adds the entry, as it now is, to the journal. */
void roster_note(struct roster *roster, const struct entry *entry);
/* Takes the outcome's message, and notes the entry. */
void roster_end(struct roster *roster, struct entry *entry, struct task_status outcome, int64_t wall_ms);

/* Moves it from `ended` to the end of `archived`. The journal does not tell the two apart. */
void roster_archive(struct roster *roster, struct entry *entry);
/* The journal keeps the entry until it is compacted, so it may be back after a restart. */
void roster_forget(struct roster *roster, struct entry *entry);
/* Rewrites the journal if most of it is outdated. */
bool roster_compact(struct roster *roster, struct error *error);
