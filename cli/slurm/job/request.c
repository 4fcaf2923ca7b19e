#include "cli/slurm/job/request.h"

#include "base/clock.h"
#include "base/units.h"
#include "cli/caller.h"
#include "cli/flags/encode.h"
#include "cli/remote.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/job/dependency.h"
#include "cli/slurm/job/environment.h"
#include "cli/slurm/job/mail.h"
#include "cli/slurm/job/nodes.h"
#include "cli/slurm/values.h"
#include "cli/text/terminal.h"
#include "service/model/job/job.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { NICE_DEFAULT = 100, SIGNAL_DEFAULT_S = 60, SIGNAL_MAX_S = 65535 };

/* Each of these obeys one option. The caller names it if that fails. */

static bool add_name(cJSON *job, const char *text, G_GNUC_UNUSED struct error *error)
{
    if (*text)
        cJSON_AddStringToObject(job, "name", text);
    return true;
}

static bool add_queue(cJSON *job, const char *text, G_GNUC_UNUSED struct error *error)
{
    g_autofree char *first = g_strndup(text, strcspn(text, ","));
    encode_merge(job, "queue", cJSON_CreateString(first), false);
    return true;
}

static bool add_limit(cJSON *job, const char *text, struct error *error)
{
    int64_t limit_s;
    if (!values_read_limit(text, &limit_s, error))
        return false;
    if (limit_s > 0)
        cJSON_AddNumberToObject(job, "time_limit", (double)limit_s);
    return true;
}

/* A warning that would come before the start comes halfway. "R:" is about reservations, of which there are none. */
static bool add_warning(cJSON *job, const char *text, struct error *error)
{
    size_t flags = strchr(text, ':') ? strspn(text, "BbRr") + 1 : 0;
    g_auto(GStrv) parts = g_strsplit(text + flags, "@", 2);
    int64_t before_s = SIGNAL_DEFAULT_S, limit_s = json_get_integer(job, "time_limit", INT64_MAX);
    int signal;
    if ((flags && text[flags - 1] != ':') || !parts[0] || !units_parse_signal(parts[0], &signal, error) ||
        (parts[1] && !g_ascii_string_to_signed(parts[1], 10, 0, SIGNAL_MAX_S, &before_s, NULL)))
        return error_invalid(error, NULL, "\"%s\" is not of the form [B:]SIGNAL[@SECONDS], such as B:USR1@90", text);
    cJSON *warning = cJSON_AddObjectToObject(job, "warn");
    cJSON_AddNumberToObject(warning, "signal", signal);
    cJSON_AddNumberToObject(warning, "before", before_s < limit_s ? (double)MAX(before_s, 1) : (double)limit_s / 2);
    if (strcspn(text, "Bb") >= flags)
        cJSON_AddTrueToObject(warning, "steps");
    return true;
}

static bool add_start(cJSON *job, const char *text, struct error *error)
{
    int64_t now_ms = clock_wall_ms(), start_ms;
    char utc[CLOCK_TEXT_SIZE];
    if (!values_read_moment(text, now_ms, false, &start_ms, error))
        return false;
    if (start_ms - now_ms > UNITS_DURATION_MAX_MS)
        return error_invalid(error, NULL, "\"%s\" is more than a hundred years away", text);
    if (start_ms > now_ms)
        cJSON_AddStringToObject(job, "start_at", clock_format(start_ms, utc));
    return true;
}

static bool add_array(cJSON *job, const char *text, struct error *error)
{
    g_autofree char *bare = g_strdelimit(g_strdup(text), "[]", ' ');
    g_auto(GStrv) parts = g_strsplit(bare, "%", 2);
    int64_t limit = 0;
    if (!parts[0] || (parts[1] && !g_ascii_string_to_signed(g_strstrip(parts[1]), 10, 0, INT32_MAX, &limit, NULL)))
        return error_invalid(error, NULL, "\"%s\" is not a list such as 0-99, 1,5,9 or 1-99:2%%10", text);
    g_autofree struct indices *indices = indices_parse(g_strstrip(parts[0]), error);
    if (!indices)
        return false;
    if (json_get(job, "gang"))
        return error_invalid(error, NULL, "in Berth an element of an array has one node; submit a job for each index");
    cJSON_AddStringToObject(job, "indices", parts[0]);
    if (limit > 0)
        cJSON_AddNumberToObject(job, "max_parallel", (double)MIN(limit, JOB_COUNT_MAX));
    return true;
}

static bool add_dependencies(cJSON *job, const char *text, struct error *error)
{
    return dependency_add(job, text, json_get(job, "indices"), error);
}

static bool add_hold(cJSON *job, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED struct error *error)
{
    cJSON_AddTrueToObject(job, "held");
    return true;
}

static bool add_to_priority(cJSON *job, const char *text, int sign, struct error *error)
{
    int64_t change = NICE_DEFAULT;
    if (*text && !g_ascii_string_to_signed(text, 10, INT32_MIN, UINT32_MAX, &change, NULL))
        return error_invalid(error, NULL, "\"%s\" is not a whole number", text);
    int64_t priority = json_get_integer(job, "priority", 0) + sign * change;
    encode_merge(job, "priority", cJSON_CreateNumber((double)CLAMP(priority, -JOB_PRIORITY_MAX, JOB_PRIORITY_MAX)),
                 false);
    return true;
}

static bool add_priority(cJSON *job, const char *text, struct error *error)
{
    return add_to_priority(job, text, 1, error);
}

static bool add_nice(cJSON *job, const char *text, struct error *error)
{
    return add_to_priority(job, text, -1, error);
}

static bool keep_limits(cJSON *job, const char *text, struct error *error)
{
    static const char *const names[][2] = {
        {"NOFILE", "open_files"}, {"MEMLOCK", "locked_memory"}, {"STACK", "stack"}, {"CORE", "core"}};
    if (!g_regex_match_simple("^(|ALL|NONE|((NOFILE|MEMLOCK|STACK|CORE)(,|$))+)$", text, G_REGEX_CASELESS, 0))
        return error_invalid(error, NULL, "Berth passes on only NOFILE, MEMLOCK, STACK and CORE, not \"%s\"", text);
    for (size_t index = 0; *text && !strcasestr(text, "ALL") && index < G_N_ELEMENTS(names); index++)
        if (!strcasestr(text, names[index][0]))
            cJSON_DeleteItemFromObjectCaseSensitive((cJSON *)json_get(job, "ulimits"), names[index][1]);
    return true;
}

/* A row may read what those above it have added. */
static const struct {
    const char *option;
    bool (*add)(cJSON *job, const char *text, struct error *error);
} STEPS[] = {
    {"job-name", add_name},
    {"partition", add_queue},
    {"time", add_limit},
    {"signal", add_warning},
    {"begin", add_start},
    {"array", add_array},
    {"dependency", add_dependencies},
    {"hold", add_hold},
    {"priority", add_priority},
    {"nice", add_nice},
    {"propagate", keep_limits},
};

static void add_labels(cJSON *job, const struct options *options, const char *maker)
{
    static const char *const also[] = {
        "gpus", "gpus-per-node", "gpus-per-task", "gres",      "constraint", "dependency", "distribution", "exclusive",
        "nice", "overcommit",    "get-user-env",  "open-mode", "gpu-bind",   "signal",     "partition",    NULL};
    allocation_keep(job, ALLOCATION_MAKER, maker);
    for (guint index = 0; index < options->given->len; index++) {
        const struct given *given = &g_array_index(options->given, struct given, index);
        if (given->option->treatment == OPTION_KEPT || g_strv_contains(also, given->option->name))
            allocation_keep(job, given->option->name, given->text);
    }
}

static bool add_surroundings(cJSON *job, const struct options *options, struct error *error)
{
    const char *export = options_text(options, "export"), *wanted = options_text(options, "chdir");
    g_autofree char *here = getcwd(NULL, 0);
    if (!here)
        return error_system(error, "cannot tell the current directory");
    if (!g_utf8_validate(here, -1, NULL))
        return error_invalid(error, NULL, "the current directory's name is not UTF-8");
    g_autofree char *directory = g_canonicalize_filename(wanted ? wanted : ".", here);
    cJSON_AddStringToObject(job, "cwd", directory);
    caller_add_limits(job);
    cJSON *env = cJSON_AddObjectToObject(job, "env");
    if (!environment_export(export, cJSON_AddObjectToObject(job, "inherited_env"), env, error))
        return options_blame("export", error);
    encode_merge(env, ALLOCATION_SUBMIT_DIR, cJSON_CreateString(here), false);
    encode_merge(env, ALLOCATION_SUBMIT_HOST, cJSON_CreateString(g_get_host_name()), false);
    if (export && g_ascii_strcasecmp(export, "ALL") != 0)
        encode_merge(env, ALLOCATION_EXPORT, cJSON_CreateString(export), false);
    return true;
}

cJSON *request_of_options(const struct options *options, const char *maker, struct invocation *remote,
                          struct error *error)
{
    g_autoptr(cJSON) job = encode_object_of("credential", cJSON_CreateTrue());
    const char *queue = g_getenv("BERTH_QUEUE");
    if (queue && *queue)
        cJSON_AddStringToObject(job, "queue", queue);
    add_labels(job, options, maker);
    if (!add_surroundings(job, options, error) || !mail_add(job, options, error) ||
        !nodes_add(job, options, remote, error))
        return NULL;
    for (size_t index = 0; index < G_N_ELEMENTS(STEPS); index++) {
        const char *text = options_text(options, STEPS[index].option);
        if (text && !STEPS[index].add(job, text, error)) {
            options_blame(STEPS[index].option, error);
            return NULL;
        }
    }
    return g_steal_pointer(&job);
}

static void blame_option(const cJSON *request, struct error *error)
{
    static const char *const options[][2] = {
        {"queue", "partition"},
        {"time_limit", "time"},
        {"after", "dependency"},
        {"indices", "array"},
        {"output", "output"},
        {"error_output", "error"},
        {"input", "input"},
        {"name", "job-name"},
        {"resources.memory", "mem"},
        {"resources.cpu", "cpus-per-task"},
        {"resources.gpu", "gpus"},
        {"resources.disk", "tmp"},
        {"resources", "gres"},
        {"priority", "nice"},
        {"warn", "signal"},
        {"env", "export"},
        {"cwd", "chdir"},
        {"start_at", "begin"},
        {"count", "nodes"},
        {"constraints", "constraint"},
    };
    if (g_str_equal(error->field, "whole"))
        options_blame(allocation_option(request, "exclusive") ? "exclusive" : "mem", error);
    for (size_t index = 0; index < G_N_ELEMENTS(options); index++)
        if (g_str_has_prefix(error->field, options[index][0]))
            options_blame(options[index][1], error);
}

static cJSON *post(struct invocation *remote, cJSON *request, bool is_dry, struct error *error)
{
    cJSON *answer;
    do
        answer = is_dry ? remote_send(remote, "POST", "/v1/jobs?dry_run=true", request, error)
                        : remote_create(remote, "/v1/jobs", request, error);
    while (!answer && mail_give_up(request, error));
    if (!answer)
        blame_option(request, error);
    return answer;
}

cJSON *request_submit(struct invocation *remote, cJSON *request, struct error *error)
{
    return post(remote, request, false, error);
}

bool request_rehearse(struct invocation *remote, cJSON *request, struct error *error)
{
    g_autoptr(cJSON) plan = post(remote, request, true, error);
    if (!plan)
        return false;
    const cJSON *why = json_get(plan, "why");
    if (g_str_equal(json_get_text(why, "reason", ""), "no_fit"))
        return error_invalid(error, NULL, "Requested node configuration is not available: %s",
                             json_get_text(why, "message", ""));
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    JSON_EACH(placement, json_get(plan, "placements"))
        g_ptr_array_add(hosts, (char *)json_get_text(placement, "node", ""));
    struct allocation allocation = allocation_of(request);
    if (hosts->len == 0) {
        terminal_note("%s: the job would wait: %s", allocation.maker, json_get_text(why, "message", ""));
        return true;
    }
    g_autofree char *nodes = hostlist_fold_sorted((const char *const *)hosts->pdata, hosts->len);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *start = g_date_time_format(now, "%FT%T");
    terminal_note("%s: Job 0 to start at %s using %" PRId64 " processors on nodes %s in partition %s", allocation.maker,
                  start, allocation.nodes * allocation.cpus_per_node, nodes,
                  json_get_text(request, "queue", "default"));
    return true;
}

bool request_refuse_heterogeneous(struct error *error)
{
    return error_invalid(error, ":",
                         "Berth does not support heterogeneous jobs or steps: all nodes of a job are alike");
}
