/* Each record holds the whole of an entry, so the last one for an attempt is all that counts. */
#include "agent/keeper/data/attempt_table.h"

#include "base/text.h"
#include "protocol/task_spec.h"

#include <string.h>

/* An attempt leaves four records: accepted, started, ended and acknowledged. */
enum { RECORDS_PER_ENTRY_MAX = 6, RECORDS_TOLERATED = 1000 };

enum {
    TAG_ATTEMPT = 1,
    TAG_MARK = 2,
    TAG_BOOT_ID = 3,
    TAG_PID = 4,
    TAG_STARTED_BY = 5,
    TAG_OUTCOME = 6,
    TAG_ENDED_AT = 7,
    TAG_IS_ACKNOWLEDGED = 8,
    TAG_HAS_FILES = 9,
    TAG_HAS_LOST_FILES = 10,
    TAG_HAS_OUTPUT_FILE = 11,
    TAG_LARGEST_LOG = 12,
    TAG_DROPPED_STDOUT = 13,
    TAG_DROPPED_STDERR = 14,
};

static void free_entry(void *pointer)
{
    struct entry *entry = pointer;
    list_remove(&entry->link);
    process_trace_free(entry->trace);
    task_status_clear(&entry->outcome);
    g_free(entry);
}

static void encode(const struct entry *entry, GString *out)
{
    codec_put_text(out, TAG_ATTEMPT, entry->attempt);
    if (entry->trace) {
        codec_put_text(out, TAG_MARK, entry->trace->mark);
        codec_put_text(out, TAG_BOOT_ID, entry->trace->boot_id);
        codec_put_unless(out, TAG_PID, entry->trace->pid, 0);
        codec_put_unless(out, TAG_STARTED_BY, entry->trace->started_by_ms, 0);
    }
    if (entry->outcome.reason) {
        size_t begun = codec_begin(out, TAG_OUTCOME);
        task_status_encode(&entry->outcome, out);
        codec_end(out, begun);
        codec_put_number(out, TAG_ENDED_AT, entry->ended_at_ms);
    }
    codec_put_unless(out, TAG_IS_ACKNOWLEDGED, entry->is_acknowledged, false);
    codec_put_unless(out, TAG_HAS_FILES, entry->has_files, false);
    codec_put_unless(out, TAG_HAS_LOST_FILES, entry->has_lost_files, false);
    codec_put_unless(out, TAG_HAS_OUTPUT_FILE, entry->has_output_file, false);
    /* The logs of a live attempt grow with no record of it, so a keeper that inherits them must assume any size. */
    codec_put_unless(out, TAG_LARGEST_LOG, entry->outcome.reason ? entry->logs.largest_bytes : INT64_MAX, 0);
    codec_put_unless(out, TAG_DROPPED_STDOUT, entry->logs.dropped_bytes[LOG_STDOUT], 0);
    codec_put_unless(out, TAG_DROPPED_STDERR, entry->logs.dropped_bytes[LOG_STDERR], 0);
}

static struct process_trace *trace_of(struct entry *entry)
{
    return entry->trace ? entry->trace : (entry->trace = g_new0(struct process_trace, 1));
}

static void take_field(struct codec_reader *field, struct entry *entry)
{
    switch (field->tag) {
    case TAG_MARK:
        g_free(trace_of(entry)->mark);
        entry->trace->mark = g_strdup(codec_text(field));
        break;
    case TAG_BOOT_ID:
        trace_of(entry)->boot_id = g_intern_string(codec_text(field));
        break;
    case TAG_PID:
        trace_of(entry)->pid = (pid_t)codec_number(field, 0, INT32_MAX);
        break;
    case TAG_STARTED_BY:
        trace_of(entry)->started_by_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_OUTCOME:
        if (!task_status_decode(field->bytes, &entry->outcome))
            task_status_clear(&entry->outcome);
        break;
    case TAG_ENDED_AT:
        entry->ended_at_ms = codec_number(field, 0, INT64_MAX / 2);
        break;
    case TAG_IS_ACKNOWLEDGED:
        entry->is_acknowledged = field->number != 0;
        break;
    case TAG_HAS_FILES:
        entry->has_files = field->number != 0;
        break;
    case TAG_HAS_LOST_FILES:
        entry->has_lost_files = field->number != 0;
        break;
    case TAG_HAS_OUTPUT_FILE:
        entry->has_output_file = field->number != 0;
        break;
    case TAG_LARGEST_LOG:
        entry->logs.largest_bytes = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_DROPPED_STDOUT:
        entry->logs.dropped_bytes[LOG_STDOUT] = codec_number(field, 0, INT64_MAX / 2);
        break;
    case TAG_DROPPED_STDERR:
        entry->logs.dropped_bytes[LOG_STDERR] = codec_number(field, 0, INT64_MAX / 2);
        break;
    }
}

static void replay(void *context, struct bytes record)
{
    struct roster *roster = context;
    roster->record_count++;
    struct codec_reader field = codec_read(record);
    if (!codec_next(&field) || field.tag != TAG_ATTEMPT || !task_spec_is_attempt_id(codec_text(&field)))
        return;
    struct entry *entry = roster_find(roster, codec_text(&field));
    if (!entry)
        entry = roster_add(roster, codec_text(&field));

    bool had_ended = entry->outcome.reason != REASON_NONE;
    g_clear_pointer(&entry->trace, process_trace_free);
    entry->has_files = false;
    entry->logs = (struct log_summary){0};
    while (codec_next(&field))
        take_field(&field, entry);
    if (entry->outcome.reason && !had_ended)
        list_append(&roster->ended, &entry->link);
}

struct roster *roster_open(const char *path, struct error *error)
{
    struct roster *roster = g_new0(struct roster, 1);
    roster->by_attempt = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_entry);
    list_init(&roster->live);
    list_init(&roster->ended);
    list_init(&roster->archived);
    roster->scratch = g_string_new(NULL);
    roster->journal = journal_open(path, replay, roster, error);
    if (!roster->journal)
        g_clear_pointer(&roster, roster_close);
    return roster;
}

void roster_close(struct roster *roster)
{
    if (!roster)
        return;
    journal_close(roster->journal);
    g_hash_table_unref(roster->by_attempt);
    g_string_free(roster->scratch, TRUE);
    g_free(roster);
}

struct entry *roster_find(const struct roster *roster, const char *attempt)
{
    return g_hash_table_lookup(roster->by_attempt, attempt);
}

struct entry *roster_add(struct roster *roster, const char *attempt)
{
    size_t size = strlen(attempt) + 1;
    struct entry *entry = g_malloc0(sizeof *entry + size);
    memcpy(entry->attempt, attempt, size);
    g_hash_table_insert(roster->by_attempt, entry->attempt, entry);
    list_append(&roster->live, &entry->link);
    return entry;
}

void roster_note(struct roster *roster, const struct entry *entry)
{
    g_string_truncate(roster->scratch, 0);
    encode(entry, roster->scratch);
    journal_add(roster->journal, bytes_of(roster->scratch));
    roster->record_count++;
}

void roster_end(struct roster *roster, struct entry *entry, struct task_status outcome, int64_t wall_ms)
{
    g_assert(outcome.reason && !entry->outcome.reason);
    g_clear_pointer(&entry->trace, process_trace_free);
    entry->execution = NULL;
    entry->outcome = outcome;
    entry->ended_at_ms = wall_ms;
    list_append(&roster->ended, &entry->link);
    roster_note(roster, entry);
}

void roster_archive(struct roster *roster, struct entry *entry)
{
    g_assert(entry->is_acknowledged && !entry->is_archived);
    entry->is_archived = true;
    roster->archived_count++;
    list_append(&roster->archived, &entry->link);
}

void roster_forget(struct roster *roster, struct entry *entry)
{
    roster->archived_count -= entry->is_archived;
    g_hash_table_remove(roster->by_attempt, entry->attempt);
}

static void note_all(void *context)
{
    struct roster *roster = context;
    LIST_EACH(struct entry, entry, &roster->archived, link)
        roster_note(roster, entry);
    LIST_EACH(struct entry, entry, &roster->ended, link)
        roster_note(roster, entry);
    LIST_EACH(struct entry, entry, &roster->live, link)
        roster_note(roster, entry);
}

bool roster_compact(struct roster *roster, struct error *error)
{
    size_t entry_count = g_hash_table_size(roster->by_attempt);
    if (roster->record_count <= RECORDS_PER_ENTRY_MAX * entry_count + RECORDS_TOLERATED)
        return true;
    /* A rewrite that fails is not tried again until as much more has been written. */
    roster->record_count = 0;
    return journal_rewrite(roster->journal, note_all, roster, error);
}
