#include "service/model/task/reservation.h"
#include "base/text.h"
#include "service/model/core/record_type.h"
#include "service/model/job/index.h"
#include "service/model/node/node.h"
#include "service/model/record/types.h"

enum { TAG_TASKS = 1, TAG_NUMBER, TAG_EXPIRES_AT, TAG_VICTIM };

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
    *named = (struct reservation){.job = job_find_even_purged(model, id),
                                  .node = node_find(model, parts[2]),
                                  .kind = (enum reservation_kind)kind};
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
            reservation_add_victim(&read, victim);
    }
    g_autoptr(GArray) victims = read.victims;
    if (field.damaged || read.tasks == 0 || read.job->account->queue->deleted)
        return false;
    erase(model, key);
    struct reservation *reservation = reservation_create(model, read.job, read.node, read.kind, read.number);
    reservation->expires_at_ms = read.expires_at_ms;
    reservation->victims = g_steal_pointer(&victims);
    reservation_set_tasks(model, reservation, read.tasks);
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry))
        LIST_EACH(struct reservation, reservation, &((struct node *)g_tree_node_value(entry))->reservations, on_node)
            visit(context, reservation);
}

const struct record_type RESERVATION_RECORD = {"reservations", write_key, encode, apply, erase, each};
