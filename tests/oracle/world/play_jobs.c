/* Jobs, and the ends of their tasks. */
#include <string.h>

#include "oracle/checks/checks.h"
#include "oracle/world/command.h"
#include "oracle/world/reports.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/queue/bounds.h"
#include "service/model/task/attempt.h"

enum { CONSTRAINTS_MAX = 8, EVERY_TASK = -1 };

static void *keep(GPtrArray *owned, void *block)
{
    g_ptr_array_add(owned, block);
    return block;
}

/* "rack=r1,r2", "rack!=r3", "host<2", "zone:same" or "rack:near" */
static struct constraint read_constraint(char *text, GPtrArray *owned)
{
    char *sign = text + strcspn(text, "=!<:"), *values = sign + (*sign == '!' ? 2 : 1);
    struct constraint constraint = {text, *sign == '<' ? CONSTRAINT_LIMIT : CONSTRAINT_IN};
    constraint.rule = *sign == '!' ? CONSTRAINT_NOT_IN : constraint.rule;
    if (*sign == ':')
        constraint.rule = g_str_equal(values, "same") ? CONSTRAINT_SAME : CONSTRAINT_NEAR;
    *sign = '\0';
    constraint.limit = g_ascii_strtoll(values, NULL, 10);
    constraint.values = keep(owned, g_new0(char *, strlen(values) + 2));
    for (size_t count = 0; values; count++)
        constraint.values[count] = strsep(&values, ",");
    return constraint;
}

static void read_changeable(struct command *command, struct job_settings *settings)
{
    settings->priority = (int32_t)command_integer(command, "priority", settings->priority);
    settings->held = command_integer(command, "held", settings->held);
    settings->max_parallel = (uint32_t)command_integer(command, "max_parallel", settings->max_parallel);
    settings->time_limit_ms = command_duration(command, "time_limit", settings->time_limit_ms);
}

static int64_t read_start(struct command *command, int64_t absent_ms)
{
    int64_t ahead_ms = command_duration(command, "start_in", UNSET);
    if (ahead_ms == UNSET)
        return absent_ms;
    return ahead_ms == NEVER ? 0 : command->model->now_ms + ahead_ms;
}

static struct job_settings read_settings(struct command *command)
{
    struct job_settings settings = job_settings_default();
    read_changeable(command, &settings);
    settings.count = (uint32_t)command_integer(command, "count", 1);
    settings.gang = command_flag(command, "gang");
    settings.ends_with_first = command_flag(command, "ends_with_first");
    settings.tier = command_flag(command, "production") ? TIER_PRODUCTION : TIER_PREEMPTIBLE;
    settings.retries = (uint32_t)command_integer(command, "retries", 0);
    settings.requeue = command_integer(command, "requeue", true);
    settings.kill_grace_ms = (int32_t)command_duration(command, "grace", settings.kill_grace_ms);
    return settings;
}

bool command_job_spec(struct command *command, struct job_spec *spec, GPtrArray *owned)
{
    const char *path = command_text(command, "queue"), *user = command_text(command, "user");
    struct constraint *constraints = keep(owned, g_new(struct constraint, CONSTRAINTS_MAX));
    *spec = (struct job_spec){
        .queue = queue_find(command->model, path ? path : "default"),
        .user = user ? user : "ann",
        .resources = command_resources(command),
        .constraints = constraints,
        .settings = read_settings(command),
        .start_at_ms = read_start(command, 0),
        .details = {.name = command->subject, .command.text = "true", .image = command_text(command, "image")}};
    fields_init(&JOB_FIELDS, JOB_DETAILS, &spec->details);
    if (spec->resources.amount[RESOURCE_CPU] == 0)
        spec->resources.amount[RESOURCE_CPU] = 1000;
    for (char *text; spec->constraint_count < CONSTRAINTS_MAX && (text = command_prefixed(command, "@"));)
        constraints[spec->constraint_count++] = read_constraint(text, owned);
    if (!spec->queue || !queue_is_leaf(spec->queue))
        return world_refuse(command->world, "the queue of %s is no leaf", command->subject);
    if (spec->settings.tier == TIER_PRODUCTION &&
        !queue_min_suits(queue_min_named(spec->queue), resources_present(&spec->resources)))
        return world_refuse(command->world, "the min of its queue cannot cover %s", command->subject);
    return command_flow_spec(command, spec, owned);
}

bool play_submit_spec(struct command *command, const struct job_spec *spec)
{
    struct world *world = command->world;
    if (g_hash_table_contains(world->jobs, command->subject))
        return world_refuse(world, "there is a job '%s' already", command->subject);
    struct dry_run forecast = world->options.checked ? check_dry_run(world, spec) : (struct dry_run){0};
    struct job *job = job_submit(command->model, spec);
    struct named_job named = {job->id, g_byte_array_new()};
    g_hash_table_insert(world->jobs, g_strdup(command->subject), g_memdup2(&named, sizeof named));
    if (world->options.checked)
        check_forecast(world, job, &forecast);
    return true;
}

bool play_submit(struct command *command)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct job_spec spec;
    return command_job_spec(command, &spec, owned) && play_submit_spec(command, &spec);
}

/* "JOB" or "JOB.INDEX" */
static struct job *subject(struct command *command, int64_t *index)
{
    const char *dot = strchr(command->subject, '.');
    g_autofree char *name = g_strndup(command->subject, strcspn(command->subject, "."));
    struct job *job = world_job(command->world, name);
    *index = dot ? g_ascii_strtoll(dot + 1, NULL, 10) : EVERY_TASK;
    if (job && (*index == EVERY_TASK || job_has_task(job, (uint32_t)*index)))
        return job;
    world_refuse(command->world, "there is no '%s'", command->subject);
    return NULL;
}

static bool hold_task(struct command *command, struct job *job, uint32_t index)
{
    bool is_held = command_integer(command, "held", true);
    if (!job_is_sweep(job) || task_state(job, index) >= TASK_SUCCEEDED ||
        (job_pairing(job) && !task_find(job, index) && job_next_fresh(job, index) != index))
        return world_refuse(command->world, "%s cannot be held by itself", command->subject);
    task_hold(command->model, job, index, is_held);
    return true;
}

bool play_patch(struct command *command)
{
    int64_t index;
    struct job *job = subject(command, &index);
    if (!job)
        return false;
    if (index != EVERY_TASK)
        return hold_task(command, job, (uint32_t)index);
    struct job_settings settings = job->settings;
    read_changeable(command, &settings);
    job_update(command->model, job, &settings, read_start(command, job_start_at_ms(job)));
    return true;
}

bool play_cancel(struct command *command)
{
    int64_t index;
    struct job *job = subject(command, &index);
    if (job && index == EVERY_TASK)
        job_cancel_by(command->model, job, "cy");
    else if (job)
        task_cancel_by(command->model, job, (uint32_t)index, "cy");
    return job;
}

static struct attempt *live_attempt(const struct job *job, int64_t index)
{
    const struct task *task = job && index >= 0 ? task_find(job, (uint32_t)index) : NULL;
    return task && task->attempt && task->attempt->node ? task->attempt : NULL;
}

bool play_end(struct command *command)
{
    int64_t wanted;
    struct job *job = subject(command, &wanted);
    struct task_status outcome = {command_choice(command, "reason", END_REASON_NAMES)};
    outcome.exit_code = (int32_t)command_integer(command, "exit", outcome.reason > REASON_EXITED ? NO_EXIT_CODE : 0);
    outcome.output_tail = command_text(command, "tail");
    outcome.is_outage = command_flag(command, "outage");
    bool ended = false;
    for (uint32_t position = 0; job && position < job->settings.count; position++) {
        uint32_t index = job_index_at(job, position);
        struct attempt *attempt = wanted == EVERY_TASK || wanted == index ? live_attempt(job, index) : NULL;
        if (attempt)
            report_finished(command->world, attempt, outcome);
        ended |= attempt != NULL;
    }
    return ended || world_refuse(command->world, "%s is not live", command->subject);
}

bool play_requeue(struct command *command)
{
    int64_t index;
    struct job *job = subject(command, &index);
    struct attempt *attempt = live_attempt(job, index);
    if (attempt)
        attempt_stop(command->model, attempt, REASON_REQUEUED);
    return attempt || world_refuse(command->world, "%s is not live", command->subject);
}

bool play_vanish(struct command *command)
{
    int64_t index;
    struct job *job = subject(command, &index);
    struct attempt *attempt = live_attempt(job, index);
    if (attempt)
        report_running(command->world, attempt->node, attempt);
    return attempt || world_refuse(command->world, "%s is not live", command->subject);
}

bool play_obey(struct command *command)
{
    report_ends(command->world, false);
    return true;
}
