#include "unit/scenario.h"

#include "service/model/job/index.h"
#include "service/model/task/reservation.h"

struct world *scenario;

void scenario_begin(void)
{
    scenario = world_create((struct world_options){.checked = true});
}

void scenario_end(void)
{
    g_clear_pointer(&scenario, world_destroy);
}

struct job *scenario_job(const char *name)
{
    struct job *job = world_job(scenario, name);
    cr_assert(job, "there is no job %s", name);
    return job;
}

struct task *scenario_task(const char *name, uint32_t index)
{
    struct task *task = task_find(scenario_job(name), index);
    cr_assert(task, "nothing has happened to %s.%u", name, index);
    return task;
}

struct node *scenario_node(const char *name)
{
    struct node *node = node_find(scenario->leader.model, name);
    cr_assert(node, "there is no node %s", name);
    return node;
}

struct why scenario_why(const char *name)
{
    return scheduler_why(scenario->leader.scheduler, scenario_job(name));
}

int64_t scenario_now_ms(void)
{
    return scenario->leader.model->now_ms;
}

char *scenario_play(const char *const *lines)
{
    for (; *lines && !scenario->refusal; lines++)
        if (!world_play(scenario, *lines))
            return g_strdup(scenario->failure);
    return scenario->refusal ? g_steal_pointer(&scenario->refusal) : g_strdup("");
}

static char *trimmed(GString *words)
{
    return g_strstrip(g_string_free(words, FALSE));
}

char *scenario_live(bool stopping_only)
{
    GString *words = g_string_new(NULL);
    struct job_walk walk = job_walk_before(scenario->leader.model, UINT64_MAX);
    for (const struct job *job; (job = job_walk_next(&walk));) {
        unsigned tasks = 0;
        if (job->run)
            LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
                tasks += !stopping_only || attempt->stop_reason != REASON_NONE;
        g_autofree char *word = g_strdup_printf("%s=%u ", world_name_of(job), tasks);
        g_string_prepend(words, tasks ? word : "");
    }
    return trimmed(words);
}

char *scenario_reservations(void)
{
    GString *words = g_string_new(NULL);
    for (GTreeNode *entry = g_tree_node_first(scenario->leader.model->nodes); entry; entry = g_tree_node_next(entry)) {
        const struct node *node = g_tree_node_value(entry);
        LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
            g_string_append_printf(words, "%s:%s:%s=%u ", world_name_of(reservation->job),
                                   RESERVATION_KIND_NAMES[reservation->kind], node->name, reservation->tasks);
    }
    return trimmed(words);
}

char *scenario_tasks(const char *name)
{
    GString *words = g_string_new(NULL);
    const struct job *job = scenario_job(name);
    for (uint32_t position = 0; position < job->settings.count; position++)
        g_string_append_printf(words, "%s ", TASK_STATE_NAMES[task_state(job, job_index_at(job, position))]);
    return trimmed(words);
}

char *scenario_attempts(const char *name, uint32_t index)
{
    GString *words = g_string_new(NULL);
    for (const struct attempt *attempt = scenario_task(name, index)->attempt; attempt; attempt = attempt->previous) {
        g_autofree char *word = g_strdup_printf("%s:%s ", attempt->node_name,
                                                attempt->node ? "live" : END_REASON_NAMES[attempt->outcome.reason]);
        g_string_prepend(words, word);
    }
    return trimmed(words);
}
