#include "service/model/task/reservation.h"

#include "base/text.h"
#include "service/model/job/totals.h"
#include "service/model/transitions.h"

const char *const RESERVATION_KIND_NAMES[] = {"preemption", "waiting", NULL};

enum { TAG_TASKS = 1, TAG_NUMBER, TAG_EXPIRES_AT, TAG_VICTIM };

struct reservation *reservation_find(const struct job *job, const struct node *node, enum reservation_kind kind)
{
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (reservation->job == job && reservation->kind == kind)
            return reservation;
    return NULL;
}

static struct reservation *create(struct model *model, struct job *job, struct node *node, enum reservation_kind kind,
                                  uint64_t number)
{
    struct reservation *reservation = g_new(struct reservation, 1);
    *reservation =
        (struct reservation){.job = job, .node = node, .kind = kind, .number = number, .expires_at_ms = NEVER};
    struct list *younger = node->reservations.next;
    while (younger != &node->reservations && CONTAINER_OF(younger, struct reservation, on_node)->number <= number)
        younger = younger->next;
    list_append(younger, &reservation->on_node);
    list_append(&job_run(job)->reservations, &reservation->of_job);
    list_append(&model->reservations, &reservation->in_model);
    model->last_reservation = MAX(model->last_reservation, number);
    return reservation;
}

void reservation_free(struct reservation *reservation)
{
    g_clear_pointer(&reservation->victims, g_array_unref);
    g_free(reservation);
}

static void set_tasks(struct model *model, struct reservation *reservation, uint32_t tasks)
{
    struct job *job = reservation->job;
    uint32_t before = reservation->tasks;
    enum holding holding = reservation->kind == RESERVATION_WAITING ? HOLDING_WAITING : HOLDING_PREEMPTION;
    totals_hold(job, job->request, holding, (int64_t)tasks - before);
    job->run->reserved[reservation->kind] += tasks - before;
    reservation->tasks = tasks;
    if (tasks == 0) {
        list_remove(&reservation->on_node);
        list_remove(&reservation->of_job);
        list_remove(&reservation->in_model);
    }
    ANNOUNCE(model, reservation_changed, reservation, before);
    if (tasks == 0)
        reservation_free(reservation);
    job_settle(model, job);
}

void reservation_discard(struct model *model, struct reservation *reservation)
{
    set_tasks(model, reservation, 0);
}

struct reservation *reservation_add(struct model *model, struct job *job, struct node *node, enum reservation_kind kind,
                                    uint32_t tasks)
{
    struct reservation *reservation = reservation_find(job, node, kind);
    if (!reservation)
        reservation = create(model, job, node, kind, model->last_reservation + 1);
    reservation->expires_at_ms = NEVER;
    changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
    set_tasks(model, reservation, reservation->tasks + tasks);
    return reservation;
}

void reservation_release(struct model *model, struct reservation *reservation, uint32_t tasks)
{
    if (tasks < reservation->tasks)
        changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
    else
        changes_note_deletion(model, RECORD_RESERVATION, reservation, &reservation->stored);
    set_tasks(model, reservation, reservation->tasks - MIN(tasks, reservation->tasks));
}

void reservation_release_all(struct model *model, struct job *job)
{
    if (job->run)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            reservation_release(model, reservation, reservation->tasks);
}

static void add_victim(struct reservation *reservation, struct id victim)
{
    if (!reservation->victims)
        reservation->victims = g_array_new(FALSE, FALSE, sizeof victim);
    g_array_append_val(reservation->victims, victim);
}

void reservation_await(struct model *model, struct reservation *reservation, const struct attempt *victim)
{
    for (guint index = 0; reservation->victims && index < reservation->victims->len; index++)
        if (id_equal(g_array_index(reservation->victims, struct id, index), victim->id))
            return;
    add_victim(reservation, victim->id);
    reservation->expires_at_ms = NEVER;
    changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
}

void reservation_review_victims(struct model *model, struct reservation *reservation)
{
    if (reservation->kind != RESERVATION_PREEMPTION || reservation->expires_at_ms != NEVER)
        return;
    for (guint index = 0; reservation->victims && index < reservation->victims->len; index++)
        if (attempt_find(model, g_array_index(reservation->victims, struct id, index)))
            return;
    int64_t hold_ms = reservation->job->account->queue->inherited.hold_ms;
    g_clear_pointer(&reservation->victims, g_array_unref);
    reservation->expires_at_ms = model->now_ms + MIN(hold_ms, DURATION_MAX_MS);
    changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
}

/* "JOB/KIND/NODE" */
static void write_key(GString *out, const void *object)
{
    const struct reservation *reservation = object;
    char job[ID_TEXT_SIZE];
    g_string_append_printf(out, "%s/%s/%s", id_format(reservation->job->id, job),
                           RESERVATION_KIND_NAMES[reservation->kind], reservation->node->name);
}

static bool read_key(struct model *model, const char *key, struct reservation *named)
{
    g_auto(GStrv) parts = g_strsplit(key, "/", 3);
    struct id id;
    if (g_strv_length(parts) != 3 || !id_parse(parts[0], &id))
        return false;
    int kind = text_index(parts[1], RESERVATION_KIND_NAMES);
    *named = (struct reservation){
        .job = job_lookup(model, id), .node = node_find(model, parts[2]), .kind = (enum reservation_kind)kind};
    return kind >= 0 && named->job && named->node;
}

static void encode(GString *out, const void *object)
{
    const struct reservation *reservation = object;
    codec_put_number(out, TAG_TASKS, reservation->tasks);
    codec_put_number(out, TAG_NUMBER, (int64_t)reservation->number);
    codec_put_unless(out, TAG_EXPIRES_AT, reservation->expires_at_ms, NEVER);
    char text[ID_TEXT_SIZE];
    for (guint index = 0; reservation->victims && index < reservation->victims->len; index++)
        codec_put_text(out, TAG_VICTIM, id_format(g_array_index(reservation->victims, struct id, index), text));
}

static void erase(struct model *model, const char *key)
{
    struct reservation named;
    struct reservation *found =
        read_key(model, key, &named) ? reservation_find(named.job, named.node, named.kind) : NULL;
    if (found)
        reservation_discard(model, found);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct reservation read;
    if (!read_key(model, key, &read))
        return false;
    read.expires_at_ms = NEVER;
    struct id victim;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_TASKS)
            read.tasks = (uint32_t)codec_number(&field, 1, JOB_COUNT_MAX);
        else if (field.tag == TAG_NUMBER)
            read.number = (uint64_t)codec_number(&field, 1, INT64_MAX);
        else if (field.tag == TAG_EXPIRES_AT)
            read.expires_at_ms = record_deadline(&field);
        else if (field.tag == TAG_VICTIM && id_parse(codec_text(&field), &victim))
            add_victim(&read, victim);
    }
    g_autoptr(GArray) victims = read.victims;
    if (field.damaged || read.tasks == 0)
        return false;
    erase(model, key);
    struct reservation *reservation = create(model, read.job, read.node, read.kind, read.number);
    reservation->expires_at_ms = read.expires_at_ms;
    reservation->victims = g_steal_pointer(&victims);
    set_tasks(model, reservation, read.tasks);
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry))
        LIST_EACH(struct reservation, reservation, &((struct node *)g_tree_node_value(entry))->reservations, on_node)
            visit(context, reservation);
}

const struct record_type RESERVATION_RECORD = {"reservations", write_key, encode, apply, erase, each};
