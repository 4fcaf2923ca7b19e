/* Dependencies, reruns and services. */
#include <string.h>

#include "base/text.h"
#include "oracle/world/command.h"
#include "service/model/queue/bounds.h"
#include "service/model/services/revision.h"
#include "service/model/services/scale.h"
#include "service/model/task/rerun.h"

static const struct job *find_job(struct command *command, const char *name)
{
    const struct job *job = name ? world_job(command->world, name) : NULL;
    if (!job)
        world_refuse(command->world, "there is no '%s'", name ? name : "job");
    return job;
}

/* "a,b:failure,c:end:each,d.3,e:start+20", where a delay is in seconds. */
static bool read_after(struct command *command, const char *text, struct job_spec *spec, GPtrArray *owned)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    struct dependency *after = g_new(struct dependency, g_strv_length(items));
    g_ptr_array_add(owned, after);
    spec->after = after;
    for (char **item = items; *item; item++) {
        char *delay = *item, *condition = strsep(&delay, "+"), *task = strsep(&condition, ":");
        const struct job *awaited = find_job(command, strsep(&task, "."));
        if (!awaited)
            return false;
        bool each = condition && g_str_has_suffix(condition, "each");
        condition = g_strcmp0(condition, "each") == 0 ? NULL : strsep(&condition, ":");
        int on = condition ? text_index(condition, DEPENDENCY_CONDITION_NAMES) : ON_SUCCESS;
        after[spec->after_count++] = (struct dependency){awaited->id,
                                                         (enum dependency_condition)on,
                                                         each,
                                                         task != NULL,
                                                         task ? (uint32_t)g_ascii_strtoull(task, NULL, 10) : 0,
                                                         delay ? g_ascii_strtoll(delay, NULL, 10) * 1000 : 0};
    }
    return true;
}

static const char **name_ports(int64_t count, GPtrArray *owned)
{
    const char **names = g_new0(const char *, count + 1);
    g_ptr_array_add(owned, names);
    for (int port = 0; port < count; port++) {
        names[port] = g_strdup_printf("p%d", port);
        g_ptr_array_add(owned, (char *)names[port]);
    }
    return names;
}

/* The word after `key`, repeated until it is long enough to be shared. NULL if the command has none. */
static const char *long_text(struct command *command, const char *key, const char *start, GPtrArray *owned)
{
    const char *word = command_text(command, key);
    if (!word)
        return NULL;
    GString *text = g_string_new(start);
    while (text->len < PACKED_SHARED_BYTES_MIN)
        g_string_append_printf(text, "%s ", word);
    g_ptr_array_add(owned, text->str);
    return g_string_free(text, FALSE);
}

static const char **long_variables(struct command *command, const char *key, GPtrArray *owned)
{
    const char *pairs[] = {"VARIABLE", long_text(command, key, "", owned), NULL};
    const char **copy = pairs[1] ? g_memdup2(pairs, sizeof pairs) : NULL;
    g_ptr_array_add(owned, copy);
    return copy;
}

static void read_script(struct command *command, struct job_details *details, GPtrArray *owned)
{
    const char *script = long_text(command, "script", "#!/bin/sh\n", owned);
    details->command.text = script ? script : details->command.text;
}

bool command_flow_spec(struct command *command, struct job_spec *spec, GPtrArray *owned)
{
    if (command_flag(command, "service")) {
        spec->settings.kind = JOB_SERVICE;
        spec->settings.requeue = true;
        spec->service = service_settings_default();
        spec->service.batch = (uint32_t)command_integer(command, "batch", spec->service.batch);
        spec->service.healthy_after_ms = command_duration(command, "healthy_after", spec->service.healthy_after_ms);
    }
    spec->details.ports = name_ports(command_integer(command, "ports", 0), owned);
    read_script(command, &spec->details, owned);
    spec->details.env = long_variables(command, "env", owned);
    spec->details.inherited_env = long_variables(command, "inherit", owned);
    if ((spec->details.indices = command_text(command, "indices"))) {
        g_autofree struct indices *indices = indices_parse(spec->details.indices, &(struct error){0});
        spec->settings.count = indices->count;
    }
    char *outcomes = (char *)command_text(command, "requeue_on");
    if (outcomes) {
        const char **list = spec->details.requeue_on = g_new0(const char *, strlen(outcomes) + 2);
        g_ptr_array_add(owned, list);
        while (outcomes)
            *list++ = strsep(&outcomes, ",");
    }
    spec->settings.after_any = command_flag(command, "any");
    spec->settings.singleton = command_flag(command, "singleton");
    const char *name = command_text(command, "named"), *labels[] = {"alias", command->subject, NULL};
    if (name) {
        spec->details.name = name;
        g_ptr_array_add(owned, spec->details.labels = g_memdup2(labels, sizeof labels));
    }
    const char *after = command_text(command, "after");
    return !after || read_after(command, after, spec, owned);
}

bool play_rerun(struct command *command)
{
    const struct job *original = find_job(command, command_text(command, "of"));
    if (!original)
        return false;
    if (original->is_unfinished || !queue_is_leaf(original->account->queue))
        return world_refuse(command->world, "%s cannot be rerun", job_given_name(original));
    __attribute__((cleanup(job_spec_release))) struct job_spec spec = job_rerun_spec(command->model, original);
    *(job_label(original, "alias") ? &spec.details.labels[1] : &spec.details.name) = command->subject;
    return play_submit_spec(command, &spec);
}

static struct job *find_service(struct command *command)
{
    struct job *job = world_job(command->world, command->subject);
    if (job && job_is_service(job) && job->is_unfinished && !job->cancelled_at_ms)
        return job;
    world_refuse(command->world, "%s is no live service", command->subject);
    return NULL;
}

bool play_scale(struct command *command)
{
    struct job *job = find_service(command);
    if (!job || (job->settings.gang && !world_refuse(command->world, "a gang keeps its size")))
        return false;
    service_scale(command->model, job, (uint32_t)command_integer(command, "count", 1));
    return true;
}

bool play_revise(struct command *command)
{
    struct job *job = find_service(command);
    if (!job)
        return false;
    struct resources resources = job->request->resources;
    struct bound_setting changed = command_bound(command, NULL);
    BITS_EACH(kind, changed.named)
        resources.amount[kind] = changed.amounts.amount[kind];
    if (job->settings.tier == TIER_PRODUCTION &&
        !queue_min_suits(queue_min_named(job->account->queue), resources_present(&resources)))
        return world_refuse(command->world, "the min of its queue cannot cover %s", command->subject);
    g_autoptr(job_details_t) details = job_details(job);
    const char *text = command_text(command, "command");
    details->command.text = text ? text : details->command.text;
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    read_script(command, details, owned);
    struct job_spec wanted = {.resources = resources,
                              .details = *details,
                              .constraints = job->request->constraints,
                              .constraint_count = job->request->constraint_count};
    service_change(command->model, job, &wanted);
    return true;
}
