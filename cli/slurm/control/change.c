/* scontrol hold, release, requeue and update. */
#include "base/clock.h"
#include "cli/slurm/control/control.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/report/report.h"
#include "cli/slurm/rows/targets.h"
#include "cli/slurm/values.h"
#include "service/model/job/job.h"

#include <inttypes.h>
#include <signal.h>

/* ---- Jobs */

typedef bool job_action(struct slurm_call *call, const struct target *target, char **settings, struct error *error);

/* It takes the path and the body, which may be NULL. */
static bool request(struct slurm_call *call, const char *method, char *path, cJSON *body, struct error *error)
{
    g_autoptr(cJSON) answer = remote_send(call->remote, method, path, body, error);
    cJSON_Delete(body);
    g_free(path);
    return answer != NULL;
}

static cJSON *object_with(const char *key, cJSON *value)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, key, value);
    return object;
}

static bool act_on_targets(struct target_search *search, job_action *act, char **settings, struct error *error)
{
    struct fetch *fetch = &search->fetch;
    if (!targets_find(search, error))
        return false;
    if (search->targets->len == 0)
        return error_invalid(error, NULL,
                             fetch->ids->len && fetch->found[0] ? "Job has already finished" : CONTROL_INVALID_ID);
    for (guint at = 0; at < search->targets->len; at++)
        if (!act(fetch->call, &g_array_index(search->targets, struct target, at), settings, error))
            return false;
    return true;
}

/* A failure for one job does not spare the rest. */
static bool act_on_jobs(struct slurm_call *call, char **words, job_action *act, char **settings, struct error *error)
{
    g_autoptr(GArray) ids = job_ids_new();
    for (char **word = words; *word; word++) {
        const char *equals = strchr(*word, '=');
        if (equals && g_ascii_strncasecmp(*word, "jobid=", strlen("jobid=")) != 0 &&
            g_ascii_strncasecmp(*word, "job=", strlen("job=")) != 0)
            return error_invalid(error, NULL, "Berth does not support \"%s\"; give the job's id", *word);
        if (!job_ids_add(ids, equals ? equals + 1 : *word, error))
            return false;
    }
    if (ids->len == 0)
        return error_invalid(error, NULL, "No job identification provided");
    for (guint at = 0; at < ids->len; at++) {
        struct job_id *id = &g_array_index(ids, struct job_id, at);
        g_auto(target_search_t) search;
        targets_init(&search, call);
        g_array_append_val(search.fetch.ids, *id);
        id->elements = NULL;
        if (!act_on_targets(&search, act, settings, error)) {
            g_snprintf(error->message + strlen(error->message), sizeof error->message - strlen(error->message),
                       " for job %" PRId64, id->number);
            slurm_report(call, error);
            call->exit_status = EXIT_FAILED;
        }
    }
    return true;
}

static bool hold(struct slurm_call *call, const struct target *target, char **settings, struct error *error)
{
    (void)settings;
    return request(call, "PATCH", target_path(target, ""), object_with("held", cJSON_CreateTrue()), error);
}

static bool release(struct slurm_call *call, const struct target *target, char **settings, struct error *error)
{
    (void)settings;
    return request(call, "PATCH", target_path(target, ""), object_with("held", cJSON_CreateFalse()), error);
}

static bool check_requeue(const struct target *target, struct error *error)
{
    if (target->is_pending)
        return error_invalid(error, NULL, "Job is pending execution");
    if (!target->has_script)
        return error_invalid(error, NULL, "Only batch jobs are accepted or processed");
    return target->requeues || error_invalid(error, NULL, "Requested operation is presently disabled");
}

static bool requeue(struct slurm_call *call, const struct target *target, char **settings, struct error *error)
{
    (void)settings;
    return check_requeue(target, error) && request(call, "POST", target_path(target, "/requeue"), NULL, error);
}

static bool requeue_held(struct slurm_call *call, const struct target *target, char **settings, struct error *error)
{
    return check_requeue(target, error) && hold(call, target, settings, error) &&
           requeue(call, target, settings, error);
}

bool control_hold(struct slurm_call *call, char **words, struct error *error)
{
    return act_on_jobs(call, words, hold, NULL, error);
}

bool control_release(struct slurm_call *call, char **words, struct error *error)
{
    return act_on_jobs(call, words, release, NULL, error);
}

/* The first element of an array has the number of the whole. Where it names itself, it does not mean the others. */
static bool requeue_jobs(struct slurm_call *call, char **words, job_action *act, struct error *error)
{
    const char *index = g_getenv("SLURM_ARRAY_TASK_ID");
    bool is_own = index && words[0] && !words[1] && g_strcmp0(words[0], g_getenv("SLURM_JOB_ID")) == 0 &&
                  g_strcmp0(words[0], g_getenv("SLURM_ARRAY_JOB_ID")) == 0;
    g_autofree char *element = is_own ? g_strconcat(words[0], "_", index, NULL) : NULL;
    /* A job that requeues itself may be stopped before the answer is here, and its caller must still see a success. */
    if (g_getenv("BERTH_JOB_ID"))
        signal(SIGTERM, SIG_IGN);
    return act_on_jobs(call, element ? (char *[]){element, NULL} : words, act, NULL, error);
}

bool control_requeue(struct slurm_call *call, char **words, struct error *error)
{
    return requeue_jobs(call, words, requeue, error);
}

bool control_requeue_held(struct slurm_call *call, char **words, struct error *error)
{
    return requeue_jobs(call, words, requeue_held, error);
}

/* ---- Settings, which are written as Key=value */

/* Each gives the JSON of a value, or NULL. `limit_s` is the one that holds now. */
typedef cJSON *setting_reader(const char *text, int64_t limit_s, struct error *error);

static cJSON *read_limit(const char *text, int64_t limit_s, struct error *error)
{
    int sign = text[0] == '+' ? 1 : text[0] == '-' && !g_str_equal(text, "-1") ? -1 : 0;
    int64_t given_s;
    if (!values_read_limit(text + (sign != 0), &given_s, error))
        return NULL;
    if (sign ? limit_s == REPORT_UNLIMITED : given_s == 0)
        return cJSON_CreateNull();
    return cJSON_CreateNumber((double)(sign ? limit_s + sign * given_s : given_s));
}

static cJSON *read_default_limit(const char *text, int64_t limit_s, struct error *error)
{
    cJSON *limit = read_limit(text, limit_s, error);
    return limit ? object_with("time_limit", limit) : NULL;
}

static cJSON *read_moment(const char *text, int64_t limit_s, struct error *error)
{
    (void)limit_s;
    int64_t moment_ms;
    char time[CLOCK_TEXT_SIZE];
    if (!values_read_moment(text, clock_wall_ms(), false, &moment_ms, error))
        return NULL;
    return g_ascii_strcasecmp(text, "now") == 0 ? cJSON_CreateNull()
                                                : cJSON_CreateString(clock_format(moment_ms, time));
}

static bool read_integer(const char *text, int64_t least, int64_t *number, struct error *error)
{
    return g_ascii_string_to_signed(text, 10, least, INT32_MAX, number, NULL) ||
           error_invalid(error, NULL, "\"%s\" is not a whole number from %" PRId64, text, least);
}

static cJSON *read_nice(const char *text, int64_t limit_s, struct error *error)
{
    (void)limit_s;
    int64_t nice;
    return read_integer(text, -JOB_PRIORITY_MAX, &nice, error)
               ? cJSON_CreateNumber((double)-MIN(nice, JOB_PRIORITY_MAX))
               : NULL;
}

static cJSON *read_throttle(const char *text, int64_t limit_s, struct error *error)
{
    (void)limit_s;
    int64_t most;
    return !read_integer(text, 0, &most, error) ? NULL : most ? cJSON_CreateNumber((double)most) : cJSON_CreateNull();
}

static cJSON *read_closed(const char *text, int64_t limit_s, struct error *error)
{
    (void)limit_s;
    bool is_closed = control_word_is(text, "drain", 2);
    if (is_closed || control_word_is(text, "up", 1))
        return cJSON_CreateBool(is_closed);
    error_invalid(error, NULL, "a partition of Berth's is UP or DRAIN");
    return NULL;
}

/* A table of these ends with a NULL key. */
struct setting_row {
    const char *key;
    size_t least; /* of its letters */
    const char *field;
    setting_reader *read;
};

static const struct setting_row JOB_SETTING_ROWS[] = {
    {"TimeLimit", 5, "time_limit", read_limit},
    {"StartTime", 2, "start_at", read_moment},
    {"EligibleTime", 2, "start_at", read_moment},
    {"Nice", 2, "priority", read_nice},
    {"ArrayTaskThrottle", 10, "max_parallel", read_throttle},
    {NULL},
};

static const struct setting_row PARTITION_SETTING_ROWS[] = {
    {"MaxTime", 4, "max_time_limit", read_limit},
    {"DefaultTime", 8, "defaults", read_default_limit},
    {"State", 2, "closed", read_closed},
    {NULL},
};

static bool refuse_setting(const char *setting, struct error *error)
{
    return error_invalid(error, NULL, "Update of this parameter is not supported: %s", setting);
}

/* The body of a PATCH, or NULL. "Key+=5" is "Key=+5". */
static cJSON *read_settings(const struct setting_row *rows, char **settings, int64_t limit_s, struct error *error)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    for (; *settings; settings++) {
        size_t length = strcspn(*settings, "+-=");
        const char *equals = strchr(*settings, '=');
        g_autofree char *key = g_strndup(*settings, length);
        const struct setting_row *row = rows;
        while (row->key && !control_word_is(key, row->key, row->least))
            row++;
        if (!row->key || !equals) {
            refuse_setting(*settings, error);
            return NULL;
        }
        g_autofree char *text =
            g_strdup_printf("%.*s%s", (int)(equals - *settings - (ptrdiff_t)length), *settings + length, equals + 1);
        cJSON *value = row->read(text, limit_s, error);
        if (!value) {
            error_within(error, "%s", row->key);
            return NULL;
        }
        cJSON_DeleteItemFromObjectCaseSensitive(body, row->field);
        cJSON_AddItemToObject(body, row->field, value);
    }
    return g_steal_pointer(&body);
}

static bool update_job(struct slurm_call *call, const struct target *target, char **settings, struct error *error)
{
    if (!target->is_whole)
        return error_invalid(error, NULL, "Berth updates an array as a whole, so give the id of that");
    cJSON *body = read_settings(JOB_SETTING_ROWS, settings, target->limit_s, error);
    return body && request(call, "PATCH", target_path(target, ""), body, error);
}

static bool update_jobs(struct slurm_call *call, char *ids, char **settings, struct error *error)
{
    g_autoptr(cJSON) trial = read_settings(JOB_SETTING_ROWS, settings, REPORT_UNLIMITED, error);
    return trial && act_on_jobs(call, (char *[]){ids, NULL}, update_job, settings, error);
}

static bool update_partition(struct slurm_call *call, char *name, char **settings, struct error *error)
{
    cJSON *body = read_settings(PARTITION_SETTING_ROWS, settings, REPORT_UNLIMITED, error);
    return body && request(call, "PATCH", remote_path("queues", name, ""), body, error);
}

static const struct node_change {
    const char *state, *route, *deadline;
} NODE_CHANGES[] = {
    {"drain", "/drain"},      {"down", "/drain", "0s"}, {"resume", "/uncordon"},
    {"undrain", "/uncordon"}, {"idle", "/uncordon"},    {NULL},
};

/* A node that goes back into service loses its reason. */
static bool update_node(struct slurm_call *call, const char *name, const struct node_change *change, const char *reason,
                        struct error *error)
{
    bool is_back = change && g_str_equal(change->route, "/uncordon");
    if ((reason || is_back) &&
        !request(call, "PATCH", remote_path("nodes", name, ""),
                 object_with("note", reason ? cJSON_CreateString(reason) : cJSON_CreateNull()), error))
        return false;
    return !change ||
           request(call, "POST", remote_path("nodes", name, change->route),
                   change->deadline ? object_with("deadline", cJSON_CreateString(change->deadline)) : NULL, error);
}

static bool update_nodes(struct slurm_call *call, char *list, char **settings, struct error *error)
{
    const struct node_change *change = NULL;
    const char *reason = NULL;
    for (; *settings; settings++) {
        const char *equals = strchr(*settings, '=');
        g_autofree char *key = g_strndup(*settings, strcspn(*settings, "="));
        if (equals && (control_word_is(key, "Reason", 1) || control_word_is(key, "Comment", 1))) {
            reason = equals + 1;
            continue;
        }
        if (!equals || !control_word_is(key, "State", 1))
            return refuse_setting(*settings, error);
        for (change = NODE_CHANGES; change->state && !control_word_is(equals + 1, change->state, 3);)
            change++;
        if (!change->state)
            return refuse_setting(*settings, error);
    }
    g_auto(GStrv) names = hostlist_expand(list, error);
    for (char **name = names; name && *name; name++)
        if (!update_node(call, *name, change, reason, error))
            return false;
    return names != NULL;
}

bool control_update(struct slurm_call *call, char **words, struct error *error)
{
    static const struct {
        const char *key;
        size_t least;
        bool (*update)(struct slurm_call *call, char *name, char **settings, struct error *error);
    } SUBJECTS[] = {{"JobId", 3, update_jobs}, {"NodeName", 3, update_nodes}, {"PartitionName", 3, update_partition}};
    for (size_t at = 0; at < G_N_ELEMENTS(SUBJECTS); at++) {
        for (char **word = words; *word; word++) {
            g_autofree char *key = g_strndup(*word, strcspn(*word, "="));
            if (!control_word_is(key, SUBJECTS[at].key, SUBJECTS[at].least))
                continue;
            /* "job 12" does for "job=12". */
            char *equals = strchr(*word, '='), *name = equals ? equals + 1 : word[1];
            g_autoptr(GPtrArray) settings = g_ptr_array_new_null_terminated(1, NULL, TRUE);
            for (char **other = words; *other; other++)
                if (other != word && *other != name)
                    g_ptr_array_add(settings, *other);
            if (!name || settings->len == 0)
                return error_invalid(error, NULL, "No changes specified");
            return SUBJECTS[at].update(call, name, (char **)settings->pdata, error);
        }
    }
    return error_invalid(error, NULL, "Berth can update what has a JobId, a NodeName or a PartitionName");
}
