/* What can happen next in a history. */
#include "oracle/history/author.h"
#include "oracle/plain/plain.h"
#include "service/model/job/index.h"

enum { EVERY_THEME = THEME_COUNT, UNFINISHED_JOBS_MAX = 14, QUEUES_MAX = 12 };

/* Keeps each of the candidates that it is shown with the same chance. */
struct lottery {
    void *winner;
    int entries;
};

static void enter(struct author *author, struct lottery *lottery, void *candidate)
{
    if (author_draw(author, 0, lottery->entries++) == 0)
        lottery->winner = candidate;
}

const struct queue *author_some_queue(struct author *author, bool leaf_only)
{
    struct lottery lottery = {author->world->leader.model->root};
    for (GTreeNode *entry = g_tree_node_first(author->world->leader.model->queues); entry;
         entry = g_tree_node_next(entry))
        if (!leaf_only || queue_is_leaf(g_tree_node_value(entry)))
            enter(author, &lottery, g_tree_node_value(entry));
    return lottery.winner;
}

struct job *author_some_job(struct author *author, bool (*suits)(const struct job *job))
{
    struct lottery lottery = {0};
    struct job_walk walk = job_walk_before(author->world->leader.model, UINT64_MAX);
    for (struct job *job; (job = job_walk_next(&walk));)
        if (suits(job))
            enter(author, &lottery, job);
    return lottery.winner;
}

static bool is_live(const struct job *job)
{
    return job_live(job) > 0;
}

static bool is_unfinished(const struct job *job)
{
    return job->is_unfinished;
}

static bool has_ended(const struct job *job)
{
    return !job->is_unfinished;
}

static bool is_live_service(const struct job *job)
{
    return job_is_service(job) && job->is_unfinished && !job->cancelled_at_ms;
}

/* Each event below says one command, or nothing if it finds nothing to act on. */

static bool say_live_task(struct author *author, const char *verb, int whole_job_percent)
{
    struct job *job = author_some_job(author, is_live);
    if (!job)
        return false;
    author_say(author, "%s %s", verb, world_name_of(job));
    struct lottery lottery = {0};
    LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
        enter(author, &lottery, attempt->task);
    if (!author_dares(author, whole_job_percent))
        author_say(author, ".%u", ((struct task *)lottery.winner)->index);
    return true;
}

static void cancel(struct author *author)
{
    const struct job *job = author_some_job(author, is_unfinished);
    if (job)
        author_say(author, "cancel %s", world_name_of(job));
    if (job && author_dares(author, 30))
        author_say(author, ".%u", job_index_at(job, author_draw(author, 0, (int)MAX(job->settings.count, 1) - 1)));
}

static bool has_holdable_task(const struct job *job)
{
    return job->is_unfinished && job_is_sweep(job) && !job_pairing(job);
}

static void hold_task(struct author *author)
{
    const struct job *job = author_some_job(author, has_holdable_task);
    uint32_t index = job ? job_index_at(job, author_draw(author, 0, (int)job->settings.count - 1)) : 0;
    if (job && task_state(job, index) < TASK_SUCCEEDED)
        author_say(author, "patch %s.%u held=%d", world_name_of(job), index,
                   !(task_find(job, index) && task_find(job, index)->is_held));
}

/* Or jobs that can never run would soon be all that waits. */
static void cancel_the_hopeless(struct author *author)
{
    struct census *census = census_take(author->world->leader.model);
    const char *joint = "";
    PLAIN_EACH(job, census->jobs, census->job_count) {
        if (job->ready > 0 && !plain_can_place(census, job, STANCE_ALONE) && author_dares(author, 70)) {
            author_say(author, "%scancel %s", joint, world_name_of(job->job));
            joint = "; ";
        }
    }
    census_free(census);
}

static void submit(struct author *author)
{
    if (author->world->leader.model->root->unfinished_jobs < UNFINISHED_JOBS_MAX)
        author_job(author, author_some_queue(author, true));
    else
        cancel(author);
}

static void succeed(struct author *author)
{
    say_live_task(author, "end", 20);
}

static void fail(struct author *author)
{
    if (say_live_task(author, "end", 15))
        author_pick(author, " ",
                    "exit=1|exit=1 tail=oops|exit=99|exit=0 "
                    "reason=exited|reason=launch_failed|reason=launch_failed|reason=time_limit|"
                    "reason=out_of_memory|reason=lost|exit=126|reason=launch_failed outage");
}

static bool is_live_sweep(const struct job *job)
{
    return is_live(job) && job->settings.count > 3 && !job->settings.gang;
}

static void unmount(struct author *author)
{
    const struct job *job = author_some_job(author, is_live_sweep);
    if (job)
        author_say(author, "unmount %s job=%s",
                   CONTAINER_OF(job->run->attempts.previous, struct attempt, of_job)->node_name, world_name_of(job));
}

static void vanish(struct author *author)
{
    say_live_task(author, "vanish", 0);
}

static void requeue(struct author *author)
{
    say_live_task(author, "requeue", 0);
}

static void patch(struct author *author)
{
    const struct job *job = author_some_job(author, is_unfinished);
    if (!job)
        return;
    author_say(author, "patch %s ", world_name_of(job));
    if (job->settings.held)
        author_say(author, "held=0");
    else if (author_dares(author, 10))
        author_pick(author, "start_in=", "never|0|1s|1m");
    else if (!job->settings.gang && author_dares(author, 25))
        author_pick(author, "max_parallel=", "0|1|3");
    else
        author_pick(author, "", "priority=0|priority=2|priority=5|held=1|time_limit=5s|time_limit=1h|time_limit=never");
}

static void rerun(struct author *author)
{
    const struct job *job = author_some_job(author, has_ended);
    if (job)
        author_say(author, "rerun j%d of=%s", ++author->jobs, world_name_of(job));
}

static void change_service(struct author *author)
{
    const struct job *job = author_some_job(author, is_live_service);
    if (job && !job->settings.gang && author_dares(author, 40)) {
        author_say(author, "scale %s count=%d", world_name_of(job), author_draw(author, 1, 5));
    } else if (job) {
        author_say(author, "revise %s", world_name_of(job));
        author_pick(author, " ", "command=v2|script=y|cpu=1|cpu=2|cpu=0.5");
    }
}

static void obey(struct author *author)
{
    author_say(author, "obey");
}

static void pass_time(struct author *author)
{
    author_pick(author, "wait ", author_dares(author, 8) ? "1h|12h|48h|48h" : "1ms|300ms|1s|1s|1s|5s|10s|30s|1m|5m");
}

static void describe_node(struct author *author)
{
    author_node(author, author_draw(author, 1, author->nodes + 1));
}

static void say_node(struct author *author, const char *verbs)
{
    author_pick(author, "", verbs);
    author_say(author, " n%d", author_draw(author, 1, author->nodes));
}

static void beat(struct author *author)
{
    say_node(author, "beat");
}

static void take_node_out(struct author *author)
{
    say_node(author, "cordon|silence|lose|lose|delete-node");
}

static void bring_node_back(struct author *author)
{
    struct lottery lottery = {0};
    for (GTreeNode *entry = g_tree_node_first(author->world->leader.model->nodes); entry;
         entry = g_tree_node_next(entry))
        if (!node_takes_tasks(g_tree_node_value(entry)) ||
            ((struct node *)g_tree_node_value(entry))->drain_at_ms != NEVER)
            enter(author, &lottery, g_tree_node_value(entry));
    const struct node *node = lottery.winner;
    if (node)
        author_say(author, "%s %s", node->lost || node->silent ? "beat" : "uncordon", node->name);
}

static void drain(struct author *author)
{
    say_node(author, "drain");
    author_pick(author, " deadline=", "0|0|10s|never");
}

static void plan_drain(struct author *author)
{
    drain(author);
    author_pick(author, " in=", "1s|45s|2m|6m|11m|20m|2h|2d");
}

static void disable_gpus(struct author *author)
{
    say_node(author, "disable");
    author_pick(author, " gpus=", "0|0|1|2|5");
}

static void change_queue(struct author *author)
{
    const struct queue *queue = author_some_queue(author, false);
    author_queue(author, queue->path, queue_is_leaf(queue));
}

void author_new_queue(struct author *author)
{
    const struct model *model = author->world->leader.model;
    const struct queue *parent = author_uses(author, THEME_TREE, 85) ? author_some_queue(author, false) : model->root;
    if (g_tree_nnodes(model->queues) >= QUEUES_MAX)
        return;
    char name = (char)('a' + author_draw(author, 0, 3));
    g_autofree char *path =
        g_strdup_printf("%s%s%c", parent->parent ? parent->path : "", parent->parent ? "." : "", name);
    author_queue(author, path, !author_uses(author, THEME_TREE, 40));
}

static void delete_queue(struct author *author)
{
    author_say(author, "delete-queue %s", author_some_queue(author, true)->path);
}

static void retain(struct author *author)
{
    author_pick(author, "retain ", "time=0|time=1m|tasks=3|time=1h tasks=20");
}

static void size_commits(struct author *author)
{
    author_pick(author, "commits ", author->scale > 1 ? "10|50|2000" : "1|1|1|5|2000|2000");
}

static void change_leader(struct author *author)
{
    author_pick(author, "", "fail-over|restart");
}

static const struct event {
    void (*say)(struct author *author);
    int weight;
    int theme;
} EVENTS[] = {
    {submit, 50, EVERY_THEME},         {succeed, 35, EVERY_THEME},
    {obey, 14, EVERY_THEME},           {pass_time, 26, EVERY_THEME},
    {cancel, 3, EVERY_THEME},          {cancel_the_hopeless, 12, EVERY_THEME},
    {patch, 8, EVERY_THEME},           {beat, 6, EVERY_THEME},
    {change_queue, 6, EVERY_THEME},    {retain, 2, EVERY_THEME},
    {author_new_queue, 2, THEME_TREE}, {delete_queue, 2, THEME_TREE},
    {fail, 18, THEME_FAILURES},        {vanish, 3, THEME_FAILURES},
    {describe_node, 8, THEME_CHURN},   {take_node_out, 5, THEME_CHURN},
    {drain, 2, THEME_CHURN},           {bring_node_back, 25, THEME_CHURN},
    {disable_gpus, 2, THEME_GPUS},     {size_commits, 3, EVERY_THEME},
    {rerun, 4, THEME_DEPENDENCIES},    {change_service, 16, THEME_SERVICES},
    {beat, 20, THEME_SERVICES},        {change_leader, 4, THEME_REPLICAS},
    {unmount, 40, THEME_FAILURES},     {plan_drain, 8, THEME_TIME_LIMITS},
    {requeue, 3, THEME_FAILURES},      {hold_task, 6, THEME_DEPENDENCIES},
};

void author_event(struct author *author)
{
    for (size_t said = author->line->len; author->line->len == said;) {
        const struct event *event = &EVENTS[author_draw(author, 0, G_N_ELEMENTS(EVENTS) - 1)];
        if ((event->theme == EVERY_THEME || author->themes[event->theme]) &&
            author_draw(author, 1, 50) <= event->weight)
            event->say(author);
    }
}
