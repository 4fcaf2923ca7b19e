/* Each change adds a new version of the whole record to the journal, so an attempt's last is all that counts. */
#include "agent/keeper/data/record_table.h"

#include "base/text.h"
#include "protocol/task_spec.h"

#include <assert.h>
#include <string.h>

/* An attempt leaves four versions: accepted, started, ended and acknowledged. */
enum { VERSIONS_PER_RECORD_MAX = 6, VERSIONS_TOLERATED = 1000 };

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
    TAG_PLACE = 15,
};

static void free_record(void *pointer)
{
    struct attempt_record *record = pointer;
    list_remove(&record->link);
    process_trace_free(record->trace);
    task_status_clear(&record->status);
    g_clear_pointer(&record->place, g_ref_string_release);
    g_free(record);
}

static void encode(const struct attempt_record *record, GString *out)
{
    codec_put_text(out, TAG_ATTEMPT, record->attempt);
    if (record->trace) {
        codec_put_text(out, TAG_MARK, record->trace->mark);
        codec_put_text(out, TAG_BOOT_ID, record->trace->boot_id);
        codec_put_unless(out, TAG_PID, record->trace->pid, 0);
        codec_put_unless(out, TAG_STARTED_BY, record->trace->started_by_ms, 0);
    }
    if (record->status.reason) {
        size_t begun = codec_begin(out, TAG_OUTCOME);
        task_status_encode(&record->status, out);
        codec_end(out, begun);
        codec_put_number(out, TAG_ENDED_AT, record->ended_at_ms);
    }
    codec_put_text(out, TAG_PLACE, record->place);
    codec_put_unless(out, TAG_IS_ACKNOWLEDGED, record->is_acknowledged, false);
    codec_put_unless(out, TAG_HAS_FILES, record->has_files, false);
    codec_put_unless(out, TAG_HAS_LOST_FILES, record->has_lost_files, false);
    codec_put_unless(out, TAG_HAS_OUTPUT_FILE, record->has_output_file, false);
    /* The logs of a live attempt grow without being saved, so a keeper that inherits them must assume any size. */
    codec_put_unless(out, TAG_LARGEST_LOG, record->status.reason ? record->logs.largest_bytes : INT64_MAX, 0);
    codec_put_unless(out, TAG_DROPPED_STDOUT, record->logs.dropped_bytes[LOG_STDOUT], 0);
    codec_put_unless(out, TAG_DROPPED_STDERR, record->logs.dropped_bytes[LOG_STDERR], 0);
}

static struct process_trace *trace_of(struct attempt_record *record)
{
    return record->trace ? record->trace : (record->trace = g_new0(struct process_trace, 1));
}

static void take_field(struct codec_reader *field, struct attempt_record *record)
{
    switch (field->tag) {
    case TAG_MARK:
        g_free(trace_of(record)->mark);
        record->trace->mark = g_strdup(codec_text(field));
        break;
    case TAG_BOOT_ID:
        trace_of(record)->boot_id = g_intern_string(codec_text(field));
        break;
    case TAG_PID:
        trace_of(record)->pid = (pid_t)codec_number(field, 0, INT32_MAX);
        break;
    case TAG_STARTED_BY:
        trace_of(record)->started_by_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_OUTCOME:
        if (!task_status_decode(field->bytes, &record->status))
            task_status_clear(&record->status);
        break;
    case TAG_ENDED_AT:
        record->ended_at_ms = codec_number(field, 0, INT64_MAX / 2);
        break;
    case TAG_PLACE:
        g_clear_pointer(&record->place, g_ref_string_release);
        record->place = g_ref_string_new_intern(codec_text(field));
        break;
    case TAG_IS_ACKNOWLEDGED:
        record->is_acknowledged = field->number != 0;
        break;
    case TAG_HAS_FILES:
        record->has_files = field->number != 0;
        break;
    case TAG_HAS_LOST_FILES:
        record->has_lost_files = field->number != 0;
        break;
    case TAG_HAS_OUTPUT_FILE:
        record->has_output_file = field->number != 0;
        break;
    case TAG_LARGEST_LOG:
        record->logs.largest_bytes = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_DROPPED_STDOUT:
        record->logs.dropped_bytes[LOG_STDOUT] = codec_number(field, 0, INT64_MAX / 2);
        break;
    case TAG_DROPPED_STDERR:
        record->logs.dropped_bytes[LOG_STDERR] = codec_number(field, 0, INT64_MAX / 2);
        break;
    }
}

static void replay(void *context, struct bytes stored)
{
    struct record_table *records = context;
    records->version_count++;
    struct codec_reader field = codec_read(stored);
    if (!codec_next(&field) || field.tag != TAG_ATTEMPT || !task_spec_is_attempt_id(codec_text(&field)))
        return;
    struct attempt_record *record = record_table_find(records, codec_text(&field));
    if (!record)
        record = record_table_add(records, codec_text(&field));

    bool had_ended = record->status.reason != REASON_NONE;
    g_clear_pointer(&record->trace, process_trace_free);
    record->has_files = false;
    record->logs = (struct log_summary){0};
    while (codec_next(&field))
        take_field(&field, record);
    if (record->status.reason && !had_ended)
        list_append(&records->ended, &record->link);
}

struct record_table *record_table_open(const char *path, struct error *error)
{
    struct record_table *records = g_new0(struct record_table, 1);
    records->by_attempt = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_record);
    list_init(&records->live);
    list_init(&records->ended);
    list_init(&records->archived);
    records->scratch = g_string_new(NULL);
    records->journal = journal_open(path, replay, records, error);
    if (!records->journal)
        g_clear_pointer(&records, record_table_close);
    return records;
}

void record_table_close(struct record_table *records)
{
    if (!records)
        return;
    journal_close(records->journal);
    g_hash_table_unref(records->by_attempt);
    g_string_free(records->scratch, TRUE);
    g_free(records);
}

struct attempt_record *record_table_find(const struct record_table *records, const char *attempt)
{
    return g_hash_table_lookup(records->by_attempt, attempt);
}

struct attempt_record *record_table_add(struct record_table *records, const char *attempt)
{
    assert(!record_table_find(records, attempt));
    size_t size = strlen(attempt) + 1;
    struct attempt_record *record = g_malloc0(sizeof *record + size);
    memcpy(record->attempt, attempt, size);
    g_hash_table_insert(records->by_attempt, record->attempt, record);
    list_append(&records->live, &record->link);
    return record;
}

void record_table_save(struct record_table *records, const struct attempt_record *record)
{
    g_string_truncate(records->scratch, 0);
    encode(record, records->scratch);
    journal_add(records->journal, bytes_of(records->scratch));
    records->version_count++;
}

void record_table_end(struct record_table *records, struct attempt_record *record, struct task_status status,
                      int64_t wall_ms)
{
    assert(status.reason && !record->status.reason);
    g_clear_pointer(&record->trace, process_trace_free);
    record->log_writer = NULL;
    record->status = status;
    record->ended_at_ms = wall_ms;
    list_append(&records->ended, &record->link);
    record_table_save(records, record);
}

void record_table_archive(struct record_table *records, struct attempt_record *record)
{
    assert(record->is_acknowledged && !record->is_archived);
    record->is_archived = true;
    records->archived_count++;
    list_append(&records->archived, &record->link);
}

void record_table_forget(struct record_table *records, struct attempt_record *record)
{
    records->archived_count -= record->is_archived;
    g_hash_table_remove(records->by_attempt, record->attempt);
}

static void save_all(void *context)
{
    struct record_table *records = context;
    LIST_EACH(struct attempt_record, record, &records->archived, link)
        record_table_save(records, record);
    LIST_EACH(struct attempt_record, record, &records->ended, link)
        record_table_save(records, record);
    LIST_EACH(struct attempt_record, record, &records->live, link)
        record_table_save(records, record);
}

bool record_table_compact(struct record_table *records, struct error *error)
{
    size_t record_count = g_hash_table_size(records->by_attempt);
    if (records->version_count <= VERSIONS_PER_RECORD_MAX * record_count + VERSIONS_TOLERATED)
        return true;
    /* A rewrite that fails is not tried again until as much more has been written. */
    records->version_count = 0;
    return journal_rewrite(records->journal, save_all, records, error);
}
