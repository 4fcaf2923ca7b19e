#include "cli/commands/admin/queue_list.h"

#include "api/routes/queues/view.h"
#include "base/json/read.h"

bool queue_list_blame(const cJSON *queue, struct error *error)
{
    g_autofree char *field = g_strdup(error->field);
    error->field[0] = '\0';
    return error_within(error, "queue %s%s%s", json_get_text(queue, "path", ""), field[0] ? ", " : "", field);
}

static bool put_queue(struct model *model, const cJSON *object, GHashTable *earlier, struct error *error)
{
    struct kinds_draft kinds = kinds_draft(model);
    __attribute__((cleanup(queue_settings_release))) struct queue_settings settings;
    if (!queue_view_read(object, &kinds, &settings, error))
        return false;
    kinds_adopt(model, &kinds);
    struct queue *queue = queue_put(model, json_get_text(object, "path", NULL), &settings, error);
    return queue && (g_hash_table_add(earlier, queue) || error_invalid(error, NULL, "it is listed twice; keep one"));
}

bool queue_list_put(struct model *model, const cJSON *queues, struct error *error)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    JSON_EACH(queue, queues) {
        if (!json_get_text(queue, "path", NULL))
            return error_invalid(error, NULL, "each queue needs a \"path\"");
        if (!put_queue(model, queue, earlier, error))
            return queue_list_blame(queue, error);
    }
    return true;
}
