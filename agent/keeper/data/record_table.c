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
};

static void free_record(void *pointer)
{
    struct attempt_record *record = pointer;
    list_remove(&record->link);
    process_trace_free(record->trace);
    task_status_clear(&record->status);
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
    struct attempt_table *attempts = context;
    attempts->version_count++;
    struct codec_reader field = codec_read(stored);
    if (!codec_next(&field) || field.tag != TAG_ATTEMPT || !task_spec_is_attempt_id(codec_text(&field)))
        return;
    struct attempt_record *record = attempt_table_find(attempts, codec_text(&field));
    if (!record)
        record = attempt_table_add(attempts, codec_text(&field));

    bool had_ended = record->status.reason != REASON_NONE;
    g_clear_pointer(&record->trace, process_trace_free);
    record->has_files = false;
    record->logs = (struct log_summary){0};
    while (codec_next(&field))
        take_field(&field, record);
    if (record->status.reason && !had_ended)
        list_append(&attempts->ended, &record->link);
}

struct attempt_table *attempt_table_open(const char *path, struct error *error)
{
    struct attempt_table *attempts = g_new0(struct attempt_table, 1);
    attempts->by_attempt = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_record);
    list_init(&attempts->live);
    list_init(&attempts->ended);
    list_init(&attempts->archived);
    attempts->scratch = g_string_new(NULL);
    attempts->journal = journal_open(path, replay, attempts, error);
    if (!attempts->journal)
        g_clear_pointer(&attempts, attempt_table_close);
    return attempts;
}

void attempt_table_close(struct attempt_table *attempts)
{
    if (!attempts)
        return;
    journal_close(attempts->journal);
    g_hash_table_unref(attempts->by_attempt);
    g_string_free(attempts->scratch, TRUE);
    g_free(attempts);
}

struct attempt_record *attempt_table_find(const struct attempt_table *attempts, const char *attempt)
{
    return g_hash_table_lookup(attempts->by_attempt, attempt);
}

struct attempt_record *attempt_table_add(struct attempt_table *attempts, const char *attempt)
{
    assert(!attempt_table_find(attempts, attempt));
    size_t size = strlen(attempt) + 1;
    struct attempt_record *record = g_malloc0(sizeof *record + size);
    memcpy(record->attempt, attempt, size);
    g_hash_table_insert(attempts->by_attempt, record->attempt, record);
    list_append(&attempts->live, &record->link);
    return record;
}

void attempt_table_save(struct attempt_table *attempts, const struct attempt_record *record)
{
    g_string_truncate(attempts->scratch, 0);
    encode(record, attempts->scratch);
    journal_add(attempts->journal, bytes_of(attempts->scratch));
    attempts->version_count++;
}

void attempt_table_end(struct attempt_table *attempts, struct attempt_record *record, struct task_status status,
                       int64_t wall_ms)
{
    assert(status.reason && !record->status.reason);
    g_clear_pointer(&record->trace, process_trace_free);
    record->log_writer = NULL;
    record->status = status;
    record->ended_at_ms = wall_ms;
    list_append(&attempts->ended, &record->link);
    attempt_table_save(attempts, record);
}

void attempt_table_archive(struct attempt_table *attempts, struct attempt_record *record)
{
    assert(record->is_acknowledged && !record->is_archived);
    record->is_archived = true;
    attempts->archived_count++;
    list_append(&attempts->archived, &record->link);
}

void attempt_table_forget(struct attempt_table *attempts, struct attempt_record *record)
{
    attempts->archived_count -= record->is_archived;
    g_hash_table_remove(attempts->by_attempt, record->attempt);
}

static void save_all(void *context)
{
    struct attempt_table *attempts = context;
    LIST_EACH(struct attempt_record, record, &attempts->archived, link)
        attempt_table_save(attempts, record);
    LIST_EACH(struct attempt_record, record, &attempts->ended, link)
        attempt_table_save(attempts, record);
    LIST_EACH(struct attempt_record, record, &attempts->live, link)
        attempt_table_save(attempts, record);
}

bool attempt_table_compact(struct attempt_table *attempts, struct error *error)
{
    size_t record_count = g_hash_table_size(attempts->by_attempt);
    if (attempts->version_count <= VERSIONS_PER_RECORD_MAX * record_count + VERSIONS_TOLERATED)
        return true;
    /* A rewrite that fails is not tried again until as much more has been written. */
    attempts->version_count = 0;
    return journal_rewrite(attempts->journal, save_all, attempts, error);
}
