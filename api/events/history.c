#include "api/events/history.h"

#include "api/events/event.h"
#include "base/text.h"
#include "service/model/job/index.h"
#include "service/model/record/record.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#define WHOLE_COMMIT UINT32_MAX

struct event_id {
    uint64_t sequence;
    uint32_t place;
};

struct history_entry {
    struct event_id event_id;
    struct event event;
};

/* first <= published <= next, and the ring holds the entries from `first` up to `next`. */
struct history {
    struct history_entry *ring;
    history_cursor first, published, next;
    struct event_id floor; /* all that came after it is in the ring */
    uint64_t noted_sequence, published_sequence;
};

static struct history_entry *entry_at(const struct history *history, history_cursor cursor)
{
    return &history->ring[cursor % HISTORY_EVENTS];
}

static bool is_before(struct event_id one, struct event_id other)
{
    return one.sequence != other.sequence ? one.sequence < other.sequence : one.place < other.place;
}

struct history *history_create(void)
{
    struct history *history = g_new0(struct history, 1);
    history->ring = g_new(struct history_entry, HISTORY_EVENTS);
    return history;
}

static void forget_oldest(struct history *history)
{
    struct history_entry *oldest = entry_at(history, history->first++);
    history->floor = oldest->event_id;
    history->published = MAX(history->published, history->first);
    event_release(&oldest->event);
}

void history_destroy(struct history *history)
{
    if (!history)
        return;
    while (history->first < history->next)
        forget_oldest(history);
    g_free(history->ring);
    g_free(history);
}

void history_restart(struct history *history, struct model *model, uint64_t sequence)
{
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry))
        event_node_has_changed(g_tree_node_value(entry));
    while (history->next > history->published)
        event_release(&entry_at(history, --history->next)->event);
    if (sequence != history->published_sequence || history->floor.sequence > sequence) {
        while (history->first < history->next)
            forget_oldest(history);
        /* Skipping a place leaves behind even the readers that had read everything. */
        history->first = history->published = ++history->next;
        history->floor = (struct event_id){sequence, WHOLE_COMMIT};
    }
    history->noted_sequence = history->published_sequence = sequence;
}

static void add(struct history *history, size_t place, struct event event)
{
    if (history->next - history->first == HISTORY_EVENTS)
        forget_oldest(history);
    *entry_at(history, history->next++) = (struct history_entry){{history->noted_sequence, place}, event};
}

/* Returns the job that the record belongs to, if any. Purging old jobs is no event. */
static struct job *note_record(struct history *history, struct model *model, size_t place, int kind,
                               const struct store_record *record)
{
    char key[TEXT_NAME_MAX + 1];
    if (record->key.length >= sizeof key || (!record->value.data && kind != RECORD_NODE))
        return NULL;
    *(char *)mempcpy(key, record->key.data, record->key.length) = '\0';

    struct id id;
    uint32_t index;
    if (kind == RECORD_NODE) {
        struct node *node = node_find(model, key);
        if (!node || event_node_has_changed(node))
            add(history, place, event_of_node(model, key, node));
    } else if (kind == RECORD_JOB && id_parse(key, &id)) {
        return job_find(model, id);
    } else if (kind == RECORD_TASK && id_parse_task(key, &id, &index)) {
        struct job *job = job_find(model, id);
        if (job)
            add(history, place, event_of_task(model, job, index));
        return job;
    }
    return NULL;
}

/* A job has one event in a commit, after those of its tasks: whoever stops at a job's end has then seen them all. */
void history_note(struct history *history, struct model *model, uint64_t sequence, const struct store_record *records,
                  size_t count)
{
    history->noted_sequence = sequence;
    if (count == 0)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    int kind = -1;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !g_str_equal(records[i].kind, records[i - 1].kind))
            kind = record_kind_find(records[i].kind);
        struct job *job = note_record(history, model, i, kind, &records[i]);
        if (job && g_hash_table_add(seen, job))
            g_ptr_array_add(jobs, job);
    }
    for (unsigned i = 0; i < jobs->len; i++)
        add(history, count + i, event_of_job(model, jobs->pdata[i]));
}

void history_publish(struct history *history)
{
    history->published = history->next;
    history->published_sequence = history->noted_sequence;
}

history_cursor history_end(const struct history *history)
{
    return history->published;
}

/* "57-3", or "57" for the end of that commit. */
static const char *format_id(struct event_id event_id, char out[HISTORY_ID_SIZE])
{
    if (event_id.place == WHOLE_COMMIT)
        g_snprintf(out, HISTORY_ID_SIZE, "%" PRIu64, event_id.sequence);
    else
        g_snprintf(out, HISTORY_ID_SIZE, "%" PRIu64 "-%" PRIu32, event_id.sequence, event_id.place);
    return out;
}

static bool parse_id(const char *text, struct event_id *event_id)
{
    g_auto(GStrv) parts = g_strsplit(text, "-", 2);
    guint64 sequence = 0, place = WHOLE_COMMIT;
    bool is_good = parts[0] && g_ascii_string_to_unsigned(parts[0], 10, 0, UINT64_MAX, &sequence, NULL) &&
                   (!parts[1] || g_ascii_string_to_unsigned(parts[1], 10, 0, WHOLE_COMMIT, &place, NULL));
    *event_id = (struct event_id){sequence, place};
    return is_good;
}

const char *history_end_id(const struct history *history, char out[HISTORY_ID_SIZE])
{
    return format_id((struct event_id){history->published_sequence, WHOLE_COMMIT}, out);
}

bool history_seek(const struct history *history, const char *id, history_cursor *cursor)
{
    struct event_id event_id;
    if (!parse_id(id, &event_id) || is_before(event_id, history->floor) ||
        event_id.sequence > history->published_sequence)
        return false;
    *cursor = history->published;
    while (*cursor > history->first && is_before(event_id, entry_at(history, *cursor - 1)->event_id))
        --*cursor;
    return true;
}

bool history_contains(const struct history *history, history_cursor cursor)
{
    return cursor >= history->first;
}

void history_write(const struct history *history, history_cursor cursor, struct model *model, GString *out)
{
    assert(history->first <= cursor && cursor < history->published);
    const struct history_entry *entry = entry_at(history, cursor);
    char id[HISTORY_ID_SIZE];
    g_string_append_printf(out, "id: %s\n", format_id(entry->event_id, id));
    event_write(&entry->event, model, out);
}
