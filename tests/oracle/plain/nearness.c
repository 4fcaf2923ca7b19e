#include "oracle/plain/nearness.h"

#include "oracle/plain/topology.h"

/* To count a value's room takes time in the square of it. */
enum { NODES_JUDGED_MAX = 50, ROOM_MAX = 200 };

struct judgement {
    struct outlook outlook;
    const struct plain_place *places;
    const char *label;
};

/* Values that share nodes, or a `limit` that spans several, are chosen greedily, and no rule says how well. */
static bool values_add_up(const struct census *census, const struct plain_job *job, const char *label)
{
    PLAIN_EACH(host, census->nodes, census->node_count) {
        const char *const *values = labels_find(host->node->labels, label);
        if (values && values[1])
            return false;
    }
    PLAIN_EACH(constraint, job->job->request->constraints, job->job->request->constraint_count)
        if (constraint->rule == CONSTRAINT_LIMIT && !g_str_equal(constraint->label, "host") &&
            !g_str_equal(constraint->label, label))
            return false;
    return true;
}

static size_t room_in(const struct judgement *judgement, const GPtrArray *value, size_t most)
{
    return plain_count_room(&judgement->outlook, value, DISLIKE_NONE, most);
}

static gint larger_first(gconstpointer one, gconstpointer other)
{
    return (gint)(*(const size_t *)other - *(const size_t *)one);
}

static guint fewest_values_in(const struct judgement *judgement, const GPtrArray *domain, size_t tasks)
{
    g_autoptr(GPtrArray) values = plain_split(domain, judgement->label);
    g_autoptr(GArray) rooms = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (guint index = 0; index < values->len; index++)
        g_array_append_vals(rooms, &(size_t){room_in(judgement, values->pdata[index], tasks)}, 1);
    g_array_sort(rooms, larger_first);
    size_t room = 0;
    for (guint index = 0; index < rooms->len; index++)
        if ((room += g_array_index(rooms, size_t, index)) >= tasks)
            return index + 1;
    return G_MAXUINT;
}

static bool holds_a_place(const struct judgement *judgement, GPtrArray *value, size_t count)
{
    PLAIN_EACH(place, judgement->places, count)
        if (g_ptr_array_find(value, place->host, NULL))
            return true;
    return false;
}

static const char *judge_gang(const struct judgement *judgement, const struct plain_job *job, const GPtrArray *values,
                              bool is_only_level)
{
    guint used = 0;
    size_t own_room = 0;
    for (guint index = 0; index < values->len; index++) {
        if (holds_a_place(judgement, values->pdata[index], job->step)) {
            used++;
            own_room = room_in(judgement, values->pdata[index], ROOM_MAX);
        }
    }
    g_autoptr(GPtrArray) domains = plain_domains(judgement->outlook.views[0].census, job);
    for (guint index = 0; index < domains->len; index++)
        if (fewest_values_in(judgement, domains->pdata[index], job->step) < used)
            return "fewer values would do";
    for (guint index = 0; is_only_level && used == 1 && index < values->len; index++) {
        size_t room = room_in(judgement, values->pdata[index], ROOM_MAX);
        if (room >= job->step && room < own_room)
            return "a tighter value would do";
    }
    return NULL;
}

static bool has_a_task(const struct plain_job *job, GPtrArray *value)
{
    for (guint index = 0; index < job->attempts->len; index++)
        if (g_ptr_array_find(value, ((const struct claim *)job->attempts->pdata[index])->host, NULL))
            return true;
    return false;
}

static const char *judge_task(const struct judgement *judgement, const struct plain_job *job, const GPtrArray *values)
{
    bool could_join = false;
    for (guint index = 0; index < values->len; index++) {
        if (!has_a_task(job, values->pdata[index]))
            continue;
        if (holds_a_place(judgement, values->pdata[index], 1))
            return NULL;
        could_join |= room_in(judgement, values->pdata[index], 1) > 0;
    }
    return could_join ? "a value that it uses has room" : NULL;
}

static guint count_values(const GPtrArray *all, const struct constraint *constraint)
{
    g_autoptr(GPtrArray) values = plain_split(all, constraint->label);
    return values->len;
}

/* The outermost `near`, or else any `same`. */
static const struct constraint *level_to_judge(const struct request *request, const GPtrArray *all, int *levels)
{
    const struct constraint *level = NULL;
    PLAIN_EACH(constraint, request->constraints, request->constraint_count) {
        if (!constraint_is_topology(constraint))
            continue;
        ++*levels;
        if (!level || level->rule == CONSTRAINT_SAME ||
            (constraint->rule == CONSTRAINT_NEAR && count_values(all, constraint) < count_values(all, level)))
            level = constraint;
    }
    return level;
}

const char *plain_judge_nearness(const struct census *census, const struct plain_job *job, enum stance stance,
                                 const struct plain_place *places)
{
    bool avoids_nodes = job->failures->len + job->bad_nodes->len > 0;
    if (!job->job->request->has_topology || avoids_nodes || census->node_count > NODES_JUDGED_MAX)
        return NULL;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    PLAIN_EACH(host, census->nodes, census->node_count)
        g_ptr_array_add(all, host);
    int levels = 0;
    const struct constraint *level = level_to_judge(job->job->request, all, &levels);
    if (!level || !values_add_up(census, job, level->label))
        return NULL;
    struct judgement judgement = {.places = places, .label = level->label};
    outlook_from(&judgement.outlook, census, job, stance);
    g_autoptr(GPtrArray) values = plain_split(all, level->label);
    if (job->step > 1)
        return judge_gang(&judgement, job, values, levels == 1);
    /* The tasks of a service that have to move attract none. */
    return levels == 1 && !job_is_service(job->job) ? judge_task(&judgement, job, values) : NULL;
}
