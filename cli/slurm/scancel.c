/* scancel: ends jobs, elements or steps, or sends them a signal. */
#include "base/units.h"
#include "cli/slurm/rows/targets.h"
#include "cli/text/terminal.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#define INVALID_ID "Invalid job id specified"

/* Requests that are under way together share a commit. */
enum { UNDER_WAY_MAX = 16 };

static const struct slurm_option OPTIONS[] = {
    {"signal", 's', "SIGNAL", "Send this to the job's steps, and let it go on"},
    {"batch", 'b', NULL, "Send it to the script instead", "BATCH"},
    {"full", 'f', NULL, "Send it to both", "FULL"},
    {"user", 'u', "USER", "Only the jobs of this user", "USER"},
    {"me", 0, NULL, "Only your own"},
    {"name", 'n', "NAME", "Only jobs of this name", "NAME", .alias = "jobname"},
    {"partition", 'p', "QUEUE", "Only those in this queue", "PARTITION"},
    {"state", 't', "STATE", "Only those that are PENDING, or RUNNING", "STATE", .alias = "states"},
    {"nodelist", 'w', "HOSTS", "Only those on these nodes"},
    {"account", 'A', "ACCOUNT", "Only those of this account", "ACCOUNT"},
    {"qos", 'q', "NAME", "Only those that were given this", "QOS"},
    {"wckey", 0, "KEY", "Only those that were given this", "WCKEY"},
    {"reservation", 'R', "NAME", "Only those in this reservation, of which there are none"},
    {"interactive", 'i', NULL, "Ask before each", "INTERACTIVE"},
    {"quiet", 'Q', NULL, "Say nothing of a job that has ended"},
    {"verbose", 'v', NULL, "Say what is done", "VERBOSE"},
    SLURM_CLUSTERS_OPTION,
    {"ctld", .treatment = OPTION_IGNORED},
    {"hurry", 'H', .treatment = OPTION_IGNORED},
    {"sibling", 0, "CLUSTER", .treatment = OPTION_REFUSED},
    {NULL},
};

struct canceller {
    struct slurm_call *call;
    struct client *client;
    cJSON *signal;       /* the body that sends it; NULL to cancel */
    GQueue calls, names; /* under way, and their targets' */
    bool has_lost_server;
};

static void fail(struct canceller *canceller, const char *name, const char *cause)
{
    terminal_note("scancel: error: Kill job error on job id %s: %s", name, cause);
    canceller->call->exit_status = EXIT_FAILED;
}

static void await(struct canceller *canceller, guint most_left)
{
    while (canceller->calls.length > most_left) {
        struct client_call *call = g_queue_pop_head(&canceller->calls);
        g_autofree char *name = g_queue_pop_head(&canceller->names);
        while (!client_call_is_done(call))
            client_wait(canceller->client, NULL, 0, CLIENT_NO_TIMEOUT);
        struct error error;
        if (!client_call_result(call, NULL, &error)) {
            fail(canceller, name, error.message);
            canceller->has_lost_server |= error.kind == ERROR_UNAVAILABLE;
        }
        client_call_free(call);
    }
}

/* It takes the path. */
static void send_to(struct canceller *canceller, const struct target *target, char *path)
{
    await(canceller, UNDER_WAY_MAX - 1);
    struct client_request request = {canceller->signal ? "POST" : "DELETE", path, canceller->signal};
    g_queue_push_tail(&canceller->calls, client_start(canceller->client, &request));
    g_queue_push_tail(&canceller->names, target_name(target));
    g_free(path);
}

/* A native job has no steps to speak of, so its tasks get the signal. */
static void signal_job(struct canceller *canceller, const struct target *target)
{
    const struct options *options = canceller->call->options;
    bool is_full = options_find(options, "full");
    bool is_for_script = options_find(options, "batch") || target->step == JOB_ID_BATCH_STEP;
    if (target->is_native && !is_for_script)
        send_to(canceller, target, target_path(target, "/signal"));
    else if (target->has_script && (is_for_script || is_full))
        send_to(canceller, target, target_task_path(target, "/signal"));
    if (!is_for_script || is_full)
        send_to(canceller, target, target_task_path(target, "/steps/all/signal"));
}

static bool is_confirmed(const char *name, const char *verb)
{
    char answer[64];
    printf("%s job_id=%s [y/n]? ", verb, name);
    return fflush(stdout) == 0 && fgets(answer, sizeof answer, stdin) && g_ascii_tolower(answer[0]) == 'y';
}

static void act(struct canceller *canceller, const struct target *target)
{
    const struct options *options = canceller->call->options;
    g_autofree char *name = target_name(target);
    if (options_find(options, "interactive") && !is_confirmed(name, canceller->signal ? "Signal" : "Cancel"))
        return;
    if (options_find(options, "verbose"))
        terminal_note("scancel: %s job %s", canceller->signal ? "Signalling" : "Terminating", name);
    g_autofree char *step = g_strdup_printf("/steps/%" PRId64 "%s", target->step, canceller->signal ? "/signal" : "");
    if (target->step >= 0)
        send_to(canceller, target, target_task_path(target, step));
    else if (canceller->signal)
        signal_job(canceller, target);
    else
        send_to(canceller, target, target_path(target, ""));
}

/* Those that wait go first, or they would start in the room that the others leave. */
static void act_on_all(struct canceller *canceller, const GArray *targets)
{
    for (int is_pending = !canceller->signal; is_pending >= 0; is_pending--) {
        for (guint at = 0; at < targets->len && !canceller->has_lost_server; at++)
            if (g_array_index(targets, struct target, at).is_pending == is_pending)
                act(canceller, &g_array_index(targets, struct target, at));
        await(canceller, 0);
    }
}

/* A signal or a step must find what it is for, where a job that is gone needs no cancelling. */
static bool act_on_one(struct canceller *canceller, struct target_search *search, const char *name, struct error *error)
{
    const struct job_id *id = &g_array_index(search->fetch.ids, struct job_id, 0);
    search->fetch.has_steps = id->step != JOB_ID_NO_STEP;
    if (!targets_find(search, error))
        return false;
    bool is_running = false;
    for (guint at = 0; at < search->targets->len; at++)
        is_running |= !g_array_index(search->targets, struct target, at).is_pending;
    bool is_choosy = !filter_is_empty(&search->filter) || search->states != ROW_UNFINISHED;
    if (!is_running && !is_choosy && !options_find(canceller->call->options, "quiet"))
        fail(canceller, name, search->targets->len ? "Job is pending execution" : INVALID_ID);
    act_on_all(canceller, search->targets);
    return true;
}

static bool act_on_ids(struct canceller *canceller, struct target_search *search, GArray *ids, struct error *error)
{
    GArray *chosen = search->fetch.ids;
    for (guint at = ids->len; at-- > 0;) {
        struct job_id *id = &g_array_index(ids, struct job_id, at);
        if (!canceller->signal && id->step == JOB_ID_NO_STEP)
            continue;
        g_autofree char *name = g_strdup_printf("%" PRId64, id->number);
        g_array_append_val(chosen, *id);
        id->elements = NULL;
        g_array_remove_index(ids, at);
        if (!act_on_one(canceller, search, name, error))
            return false;
        g_array_set_size(chosen, 0);
    }
    if (ids->len == 0 && canceller->call->operands[0])
        return true;
    g_array_unref(chosen);
    search->fetch.ids = g_array_ref(ids);
    search->fetch.has_steps = false;
    if (!targets_find(search, error))
        return false;
    for (guint at = 0; at < ids->len && options_find(canceller->call->options, "verbose"); at++)
        if (!search->fetch.found[at])
            terminal_note("scancel: error: Kill job error on job id %" PRId64 ": " INVALID_ID,
                          g_array_index(ids, struct job_id, at).number);
    act_on_all(canceller, search->targets);
    return true;
}

/* SIGKILL ends the job, as no signal at all does. */
static bool read_signal(const struct options *options, cJSON **body, struct error *error)
{
    const char *text = options_text(options, "signal");
    int number = SIGKILL;
    if (text && !units_parse_signal(text, &number, error))
        return error_invalid(error, NULL, "Unknown job signal: %s", text);
    if (number != SIGKILL)
        cJSON_AddNumberToObject(*body = cJSON_CreateObject(), "signal", number);
    return true;
}

static bool run(struct slurm_call *call, struct error *error)
{
    g_auto(target_search_t) search;
    targets_init(&search, call);
    g_autoptr(GArray) ids = job_ids_new();
    g_autoptr(cJSON) signal = NULL;
    g_autofree char *states = options_joined(call->options, "state");
    for (char **operand = call->operands; *operand; operand++)
        if (!job_ids_add(ids, *operand, error))
            return false;
    if (!read_signal(call->options, &signal, error) || (states && !row_read_states(states, &search.states, error)) ||
        !filter_read(&search.filter, &search.fetch, false, error))
        return false;
    if (ids->len == 0 && (call->operands[0] || (!states && filter_is_empty(&search.filter))))
        return error_invalid(error, NULL, "No job identification provided");
    search.keeps_elements = signal != NULL;
    struct canceller canceller = {call, remote_client(call->remote, error), signal};
    return canceller.client && act_on_ids(&canceller, &search, ids, error);
}

const struct slurm_command slurm_scancel = {
    "scancel", "[ID[_INDEX][.STEP]...]", "Cancel jobs, or signal them", {OPTIONS, .prefixes = {"SCANCEL_"}}, run};
