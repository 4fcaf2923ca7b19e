#include "cli/slurm/rows/values.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/slurm/hostlist.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>

/* Slurm's priorities are above 0, which means held. Berth's reach as far to either side of 0. */
enum { PRIORITY_OFFSET = 1000001 };
/* What Slurm puts in a file's name for an element that has no index of its own yet. */
#define NO_ELEMENT INT64_C(4294967294)

static struct value text_of(const struct row *row, const char *key)
{
    return value_text(json_get_text(row->job->json, key, NULL));
}

static struct value integer(int64_t number)
{
    return value_number(VALUE_NUMBER, number);
}

static struct value take_text(GString *text)
{
    return value_take(g_string_free(text, text->len == 0));
}

/* ---- Ids, and whose job it is */

static void append_elements(GString *out, const struct row *row)
{
    const char *mark = "";
    for (const struct element_run *run = row->runs; run < row->runs + row->run_count; run++) {
        for (uint32_t at = run->first, end = run->first + run->count; at < end; mark = ",") {
            uint32_t first = row_job_index(row->job, at++), last = first;
            for (; at < end && row_job_index(row->job, at) == last + 1; at++)
                last++;
            g_string_append_printf(out, last > first ? "%s%u-%u" : "%s%u", mark, first, last);
        }
    }
    if (row->state == ROW_PENDING && json_get(row->job->json, "max_parallel"))
        g_string_append_printf(out, "%%%" PRId64, json_get_integer(row->job->json, "max_parallel", 0));
}

/* A lone element that has been cancelled reads as any other that has ended. */
static bool is_several(const struct row *row)
{
    return row->runs && (row->state == ROW_PENDING || row->run_count > 1 || row->runs->count > 1);
}

static struct value with_step(GString *id, const struct row *row)
{
    if (row->step == JOB_ID_BATCH_STEP)
        g_string_append(id, ".batch");
    else if (row->step != JOB_ID_NO_STEP)
        g_string_append_printf(id, ".%" PRId64, row->step);
    char *text = g_string_free(id, FALSE);
    return (struct value){VALUE_RANKED, row->number, text, text};
}

struct value row_id(const struct row *row)
{
    char number[UNITS_TEXT_SIZE];
    GString *id = g_string_new(units_format_integer(row->job->number, number));
    if (is_several(row)) {
        append_elements(g_string_append(id, "_["), row);
        g_string_append_c(id, ']');
    } else if (row->job->allocation.is_array) {
        g_string_append_printf(id, "_%" PRId64, row->index);
    }
    return with_step(id, row);
}

struct value row_raw_id(const struct row *row)
{
    char number[UNITS_TEXT_SIZE];
    return with_step(g_string_new(units_format_integer(is_several(row) ? row->job->number : row->number, number)), row);
}

struct value row_array_id(const struct row *row)
{
    return integer(row->job->number);
}

struct value row_array_of(const struct row *row)
{
    return row->job->allocation.is_array ? row_array_id(row) : value_text(NULL);
}

struct value row_elements(const struct row *row)
{
    if (!row->runs)
        return row->job->allocation.is_array ? integer(row->index) : value_text(NULL);
    GString *text = g_string_new(NULL);
    append_elements(text, row);
    return take_text(text);
}

struct value row_throttle(const struct row *row)
{
    int64_t most = json_get_integer(row->job->json, "max_parallel", 0);
    return most ? integer(most) : value_text(NULL);
}

struct value row_name(const struct row *row)
{
    return row->step_name ? value_text(row->step_name) : text_of(row, "name");
}

struct value row_user(const struct row *row)
{
    return text_of(row, "user");
}

struct identity {
    int64_t uid, gid;
    const char *group;
};

/* A user that this machine does not know is nobody. A lookup may go over the network, so each is made once. */
static const struct identity *identity_of(const char *user)
{
    enum { NOBODY = 65534 };
    static GHashTable *known;
    known = known ? known : g_hash_table_new(text_hash, g_str_equal);
    struct identity *identity = g_hash_table_lookup(known, user);
    if (!identity) {
        const struct passwd *account = getpwnam(user);
        identity = g_new(struct identity, 1);
        *identity = (struct identity){account ? account->pw_uid : NOBODY, account ? account->pw_gid : NOBODY};
        const struct group *group = getgrgid((gid_t)identity->gid);
        identity->group = g_strdup(group ? group->gr_name : "nogroup");
        g_hash_table_insert(known, g_strdup(user), identity);
    }
    return identity;
}

static const struct identity *owner_of(const struct row *row)
{
    return identity_of(json_get_text(row->job->json, "user", ""));
}

struct value row_uid(const struct row *row)
{
    return integer(owner_of(row)->uid);
}

struct value row_group(const struct row *row)
{
    return value_text(owner_of(row)->group);
}

struct value row_gid(const struct row *row)
{
    return integer(owner_of(row)->gid);
}

struct value row_partition(const struct row *row)
{
    return text_of(row, "queue");
}

struct value row_account(const struct row *row)
{
    return value_text(row->job->allocation.account);
}

struct value row_qos(const struct row *row)
{
    return value_text(row->job->allocation.qos ? row->job->allocation.qos : "normal");
}

struct value row_comment(const struct row *row)
{
    return value_text(row->job->allocation.comment);
}

struct value row_wckey(const struct row *row)
{
    return value_text(allocation_option(row->job->json, "wckey"));
}

/* ---- How it stands */

struct value row_state_name(const struct row *row)
{
    return value_text(ROW_STATES[row->state].name);
}

struct value row_state_code(const struct row *row)
{
    return value_text(ROW_STATES[row->state].code);
}

/* Accounting knows no state between running and the end. */
struct value row_account_state(const struct row *row)
{
    if (row->cancelled_by && (row->state == ROW_CANCELLED || row->state == ROW_COMPLETING))
        return value_take(g_strdup_printf("CANCELLED by %" PRId64, identity_of(row->cancelled_by)->uid));
    return value_text(ROW_STATES[row->state == ROW_COMPLETING ? ROW_RUNNING : row->state].name);
}

static const char *reason_to_wait(const struct row *row)
{
    static const char *const REASONS[][2] = {
        {"dependency", "Dependency"},
        {"start_at", "BeginTime"},
        {"backoff", "BeginTime"},
        {"max_parallel", "JobArrayTaskLimit"},
        {"max_running_jobs", "QOSGrpJobsLimit"},
        {"queue_max", "QOSResourceLimit"},
        {"production_quota", "QOSResourceLimit"},
        {"user_limit", "AssociationResourceLimit"},
        {"no_nodes", "ReqNodeNotAvail"},
    };
    const char *own = json_get_text(row->job->json, "wait_reason", "");
    for (size_t at = 0; at < G_N_ELEMENTS(REASONS); at++)
        if (g_str_equal(own, REASONS[at][0]))
            return REASONS[at][1];
    return "Resources";
}

/* NULL for a row that neither waits nor has failed. */
static const char *reason_of(const struct row *row)
{
    switch (row->state) {
    case ROW_PENDING:
        return row->is_held ? "JobHeldUser" : reason_to_wait(row);
    case ROW_FAILED:
        return "NonZeroExitCode";
    case ROW_TIMEOUT:
        return "TimeLimit";
    case ROW_OUT_OF_MEMORY:
        return "OutOfMemory";
    case ROW_NODE_FAIL:
        return "NodeDown";
    default:
        return NULL;
    }
}

struct value row_reason(const struct row *row)
{
    bool was_dropped = row->state == ROW_CANCELLED && !row->cancelled_by && json_get(row->job->json, "reason");
    return value_text(was_dropped ? "DependencyNeverSatisfied" : reason_of(row) ? reason_of(row) : "None");
}

struct value row_reason_or_hosts(const struct row *row)
{
    return reason_of(row) ? value_take(g_strconcat("(", reason_of(row), ")", NULL)) : row_hosts(row);
}

static void append_dependency(GString *out, const cJSON *after)
{
    static const char *const CONDITIONS[][2] = {{"success", "afterok"},
                                                {"failure", "afternotok"},
                                                {"no_success", "afternotok"},
                                                {"end", "afterany"},
                                                {"start", "after"}};
    for (size_t at = 0; at < G_N_ELEMENTS(CONDITIONS); at++)
        if (g_str_equal(json_get_text(after, "on", ""), CONDITIONS[at][0]))
            g_string_append(out, json_get_bool(after, "each") ? "aftercorr" : CONDITIONS[at][1]);
    g_string_append_printf(out, ":%" PRId64, json_get_integer(after, "number", 0));
    if (json_get(after, "task"))
        g_string_append_printf(out, "_%" PRId64, json_get_integer(after, "task", 0));
    if (json_get(after, "delay"))
        g_string_append_printf(out, "+%" PRId64, json_get_integer(after, "delay", 0) / 60);
    g_string_append(out, "(unfulfilled)");
}

struct value row_dependency(const struct row *row)
{
    const cJSON *job = row->job->json;
    if (row->state != ROW_PENDING || (!row->is_held && !g_str_equal(reason_to_wait(row), "Dependency")))
        return value_text(NULL);
    GString *text = g_string_new(json_get_bool(job, "singleton") ? "singleton(unfulfilled)" : "");
    JSON_EACH(after, json_get(job, "after"))
        if (json_get(after, "number"))
            append_dependency(g_string_append(text, !text->len                        ? ""
                                                    : json_get_bool(job, "after_any") ? "?"
                                                                                      : ","),
                              after);
    return take_text(text);
}

struct value row_status(const struct row *row)
{
    return value_take(g_strdup_printf("%" PRId64 ":%" PRId64, row->exit_code, row->signal));
}

struct value row_wait_status(const struct row *row)
{
    return integer(row->exit_code << 8 | row->signal);
}

struct value row_priority(const struct row *row)
{
    bool is_held = row->is_held && row->state == ROW_PENDING;
    return integer(is_held ? 0 : PRIORITY_OFFSET + json_get_integer(row->job->json, "priority", 0));
}

struct value row_priority_share(const struct row *row)
{
    int64_t priority = row_priority(row).number;
    char *text = g_strdup_printf("%.14f", (double)priority / (2 * PRIORITY_OFFSET));
    return (struct value){VALUE_RANKED, priority, text, text};
}

struct value row_nice(const struct row *row)
{
    return integer(-json_get_integer(row->job->json, "priority", 0));
}

/* It is left out while it is true. */
struct value row_requeues(const struct row *row)
{
    return integer(!cJSON_IsFalse(json_get(row->job->json, "requeue")));
}

struct value row_is_batch(const struct row *row)
{
    return integer(row_has_script(row));
}

/* ---- Times */

struct value row_eligible(const struct row *row)
{
    bool is_kept_back = row->state == ROW_PENDING && (row->is_held || g_str_equal(reason_to_wait(row), "Dependency"));
    int64_t from_ms = MAX(row->submitted_at_ms, json_get_time(row->job->json, "start_at", 0));
    return value_number(VALUE_MOMENT, is_kept_back         ? 0
                                      : row->started_at_ms ? MIN(from_ms, row->started_at_ms)
                                                           : from_ms);
}

struct value row_start(const struct row *row)
{
    bool is_to_come = row->state == ROW_PENDING && !row->is_held;
    return value_number(VALUE_MOMENT, is_to_come           ? json_get_time(row->job->json, "estimated_start", 0)
                                      : row->started_at_ms ? row->started_at_ms
                                                           : row->ended_at_ms);
}

struct value row_limit(const struct row *row)
{
    int64_t limit_ms = row->step == JOB_ID_NO_STEP ? json_get_thousandths(row->job->json, "time_limit", 0) : 0;
    return value_number(VALUE_DURATION, limit_ms ? (limit_ms + 999) / 1000 : REPORT_UNLIMITED);
}

struct value row_limit_raw(const struct row *row)
{
    struct value limit = row_limit(row);
    return limit.number == REPORT_UNLIMITED ? limit : integer((limit.number + 59) / 60);
}

struct value row_end(const struct row *row)
{
    int64_t limit_s = row_limit(row).number, start_ms = row_start(row).number;
    bool is_expected = row->state < ROW_COMPLETED && start_ms && limit_s != REPORT_UNLIMITED;
    return value_number(VALUE_MOMENT, is_expected ? start_ms + limit_s * 1000 : row->ended_at_ms);
}

/* Between the whole seconds that are shown, so that the three agree. */
static int64_t seconds_between(int64_t from_ms, int64_t to_ms)
{
    return MAX(to_ms / 1000 - from_ms / 1000, 0);
}

struct value row_elapsed(const struct row *row)
{
    int64_t until_ms = row->ended_at_ms ? row->ended_at_ms : row->now_ms;
    return value_number(VALUE_DURATION, row->started_at_ms ? seconds_between(row->started_at_ms, until_ms) : 0);
}

struct value row_elapsed_raw(const struct row *row)
{
    return integer(row_elapsed(row).number);
}

struct value row_waited(const struct row *row)
{
    int64_t until_ms = row->started_at_ms ? row->started_at_ms : row->ended_at_ms ? row->ended_at_ms : row->now_ms;
    return value_number(VALUE_DURATION, seconds_between(row->submitted_at_ms, until_ms));
}

struct value row_waited_raw(const struct row *row)
{
    return integer(row_waited(row).number);
}

struct value row_time_left(const struct row *row)
{
    struct value limit = row_limit(row);
    return limit.number == REPORT_UNLIMITED ? limit
                                            : value_number(VALUE_DURATION, limit.number - row_elapsed(row).number);
}

struct value row_cpu_time(const struct row *row)
{
    return value_number(VALUE_DURATION, row_elapsed(row).number * row->cpus);
}

struct value row_cpu_time_raw(const struct row *row)
{
    return integer(row_cpu_time(row).number);
}

struct value row_cpu_used(const struct row *row)
{
    int ms = (int)MIN(row->cpu_ms, 3600000);
    if (ms == 0 || ms == 3600000)
        return value_number(VALUE_DURATION, row->cpu_ms / 1000);
    return value_take(g_strdup_printf("%02d:%02d.%03d", ms / 60000, ms / 1000 % 60, ms % 1000));
}

/* ---- What it asks for and holds */

struct value row_hosts(const struct row *row)
{
    return row->host_count > 1 ? value_take(hostlist_fold_sorted(row->hosts, row->host_count))
                               : value_text(row->host_count ? row->hosts[0] : "");
}

struct value row_account_hosts(const struct row *row)
{
    return row->host_count ? row_hosts(row) : value_text("None assigned");
}

struct value row_first_host(const struct row *row)
{
    return value_text(row->host_count ? row->hosts[0] : NULL);
}

static struct value constrained_hosts(const struct row *row, const char *rule)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    JSON_EACH(constraint, json_get(row->job->json, "constraints"))
        if (g_str_equal(json_get_text(constraint, "label", ""), "host"))
            JSON_EACH(host, json_get(constraint, rule))
                g_ptr_array_add(hosts, host->valuestring);
    return value_take(hosts->len ? hostlist_fold_sorted((const char **)hosts->pdata, hosts->len) : NULL);
}

struct value row_wanted_hosts(const struct row *row)
{
    return constrained_hosts(row, "in");
}

struct value row_avoided_hosts(const struct row *row)
{
    return constrained_hosts(row, "not_in");
}

struct value row_features(const struct row *row)
{
    return value_text(allocation_option(row->job->json, "constraint"));
}

struct value row_nodes_held(const struct row *row)
{
    return integer(row->host_count ? row->nodes : 0);
}

struct value row_step_tasks(const struct row *row)
{
    return row->step == JOB_ID_NO_STEP ? value_text(NULL) : integer(row->tasks);
}

struct value row_cpus_per_task(const struct row *row)
{
    return integer(row->job->allocation.cpus_per_task);
}

struct value row_tasks_per_node(const struct row *row)
{
    const char *given = allocation_option(row->job->json, "ntasks-per-node");
    return value_text(given ? given : "0");
}

struct value row_sharing(const struct row *row)
{
    return value_text(allocation_option(row->job->json, "exclusive") ? "NO" : "OK");
}

struct value row_licenses(const struct row *row)
{
    return value_text(allocation_option(row->job->json, "licenses"));
}

static struct value size_of(const struct row *row, int64_t mib)
{
    return value_size(mib * 1024, 'M', row->unit);
}

struct value row_least_memory(const struct row *row)
{
    const struct allocation *allocation = &row->job->allocation;
    return size_of(row,
                   allocation->memory_per_cpu_mib ? allocation->memory_per_cpu_mib : allocation->memory_per_node_mib);
}

struct value row_memory_per_node(const struct row *row)
{
    return row->job->allocation.memory_per_cpu_mib ? value_text(NULL) : row_least_memory(row);
}

struct value row_memory_per_cpu(const struct row *row)
{
    return row->job->allocation.memory_per_cpu_mib ? row_least_memory(row) : value_text(NULL);
}

struct value row_memory(const struct row *row)
{
    return size_of(row, row->memory_mib);
}

struct value row_disk(const struct row *row)
{
    return size_of(row, json_get_integer(json_get(row->job->json, "resources"), "disk", 0) / UNITS_MIB);
}

static bool is_generic(const cJSON *resource)
{
    return resource->valuedouble > 0 &&
           text_index(resource->string, (const char *const[]){"cpu", "memory", "disk", NULL}) < 0;
}

struct value row_gres(const struct row *row)
{
    GString *text = g_string_new(NULL);
    JSON_EACH(resource, json_get(row->job->json, "resources"))
        if (is_generic(resource))
            g_string_append_printf(text, "%sgres:%s:%.15g", text->len ? "," : "", resource->string,
                                   resource->valuedouble);
    return take_text(text);
}

struct value row_peak_memory(const struct row *row)
{
    bool is_known = row->step != JOB_ID_NO_STEP && row->state >= ROW_COMPLETED;
    return is_known ? value_size(row->peak_memory_bytes / 1024, 'K', row->unit) : value_text(NULL);
}

struct value row_peak_host(const struct row *row)
{
    bool is_known = row->step != JOB_ID_NO_STEP && row->peak_memory_bytes && row->host_count == 1;
    return value_text(is_known ? row->hosts[0] : NULL);
}

/* `order` has the first letter of each part. */
static struct value tres_of(const struct row *row, const char *order)
{
    GString *text = g_string_new(NULL);
    struct value memory = row_memory(row);
    for (; *order; order++) {
        const char *mark = text->len ? "," : "";
        if (*order == 'c' || (*order == 'b' && row->step == JOB_ID_NO_STEP))
            g_string_append_printf(text, "%s%s=%" PRId64, mark, *order == 'c' ? "cpu" : "billing", row->cpus);
        else if (*order == 'g' && row->gpus)
            g_string_append_printf(text, "%sgres/gpu=%" PRId64, mark, row->gpus);
        else if (*order == 'm' && row->memory_mib)
            g_string_append_printf(text, "%smem=%s", mark, memory.text);
        else if (*order == 'n')
            g_string_append_printf(text, "%snode=%" PRId64, mark, row->nodes);
    }
    value_clear(&memory);
    return take_text(text);
}

struct value row_tres(const struct row *row)
{
    return tres_of(row, "cmnbg");
}

struct value row_tres_asked(const struct row *row)
{
    return tres_of(row, "bcgmn");
}

struct value row_tres_held(const struct row *row)
{
    return row->host_count ? row_tres_asked(row) : value_text(NULL);
}

/* ---- What it runs */

struct value row_command(const struct row *row)
{
    const cJSON *command = json_get(row->job->json, "command");
    if (row->job->allocation.maker)
        return value_text(row->job->allocation.script_path);
    const char *text = cJSON_GetStringValue(cJSON_IsArray(command) ? command->child : command);
    return value_text(text && !g_str_has_prefix(text, "#!") ? text : NULL);
}

struct value row_directory(const struct row *row)
{
    return text_of(row, "cwd");
}

struct value row_submit_host(const struct row *row)
{
    const char *host = json_get_text(json_get(row->job->json, "env"), ALLOCATION_SUBMIT_HOST, NULL);
    return value_text(host ? host : "(null)");
}

/* As the server does for the task; see api/fields/output_pattern.h. */
static void append_placeholder(GString *path, const struct row *row, char letter, int width)
{
    const char *key = letter == 'x' ? "name" : letter == 'u' ? "user" : "id";
    g_autofree char *text = g_strdelimit(g_strdup(json_get_text(row->job->json, key, "")), "/", '_');
    int64_t number = letter == 'r'   ? row->restarts
                     : letter == 'a' ? (is_several(row) ? NO_ELEMENT : row->index)
                     : letter == 't' ? row->number
                                     : row->job->number;
    if (strchr("arnt", letter))
        g_string_append_printf(path, "%0*" PRId64, width, number);
    else if (letter == 'N')
        g_string_append(path, row->host_count ? row->hosts[0] : "%N");
    else
        g_string_append(path, letter == '%' ? "%" : text);
}

static struct value path_of(const struct row *row, const char *key)
{
    const char *pattern = json_get_text(row->job->json, key, NULL), *cwd = json_get_text(row->job->json, "cwd", NULL);
    if (!pattern)
        return value_text(NULL);
    GString *path = g_string_new(NULL);
    if (cwd && pattern[0] != '/')
        g_string_printf(path, "%s%s", cwd, g_str_has_suffix(cwd, "/") ? "" : "/");
    for (; *pattern; pattern++) {
        const char *letter = pattern + 1 + strspn(pattern + 1, G_CSET_DIGITS);
        if (*pattern != '%' || !*letter) {
            g_string_append_c(path, *pattern);
            continue;
        }
        append_placeholder(path, row, *letter, (int)MIN(g_ascii_strtoll(pattern + 1, NULL, 10), UNITS_TEXT_SIZE));
        pattern = letter;
    }
    return take_text(path);
}

struct value row_input(const struct row *row)
{
    return json_get(row->job->json, "input") ? path_of(row, "input") : value_text("/dev/null");
}

struct value row_output(const struct row *row)
{
    return path_of(row, "output");
}

struct value row_error_output(const struct row *row)
{
    return path_of(row, json_get(row->job->json, "error_output") ? "error_output" : "output");
}
