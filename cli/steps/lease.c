#include "cli/steps/lease.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { RENEW_EVERY_MS = 10000, QUIET_WAIT_MS = 10000 };

struct lease {
    const struct driver *driver;
    char *path;
    cJSON *step; /* the driver's thread's */
    cJSON *_Atomic news;

    struct client *client;
    GThread *thread;
    int64_t version;
    atomic_bool must_close;
};

bool lease_has_ended(const cJSON *step)
{
    return json_get(step, "reason") != NULL;
}

static cJSON *ask(const struct lease *lease, bool renews, struct error *error)
{
    g_autofree char *path =
        renews ? g_strconcat(lease->path, "/renew", NULL)
               : g_strdup_printf("%s?wait=%d&version=%" PRId64, lease->path, RENEW_EVERY_MS / 1000, lease->version);
    cJSON *step = NULL;
    client_send(lease->client, &(struct client_request){renews ? "POST" : "GET", path}, &step, error);
    return step;
}

static void publish(struct lease *lease, cJSON *step)
{
    lease->version = json_get_integer(step, "version", 0);
    cJSON_Delete(atomic_exchange(&lease->news, step));
    driver_wake(lease->driver);
}

/* A step that is said to be lost has only missed its renewals, unless the next one finds it lost too. */
static void *follow(void *context)
{
    struct lease *lease = context;
    int64_t renew_at_ms = clock_monotonic_ms() + RENEW_EVERY_MS;
    for (bool has_ended = false; !has_ended && !lease->must_close;) {
        struct error error;
        bool renews = clock_monotonic_ms() >= renew_at_ms;
        g_autoptr(cJSON) step = ask(lease, renews, &error);
        if (!step && error.kind == ERROR_UNAVAILABLE) {
            client_move_on(lease->client);
            client_wait(lease->client, NULL, 0, lease->must_close ? 0 : REMOTE_RETRY_MS);
        } else if (!renews && g_str_equal(json_get_text(step, "reason", ""), "lost")) {
            renew_at_ms = 0;
        } else {
            step = step ? step : cJSON_Parse("{\"reason\": \"lost\"}");
            renew_at_ms = renews ? clock_monotonic_ms() + RENEW_EVERY_MS : renew_at_ms;
            has_ended = lease_has_ended(step);
            publish(lease, g_steal_pointer(&step));
        }
    }
    return NULL;
}

const cJSON *lease_step(struct lease *lease)
{
    cJSON *news = atomic_exchange(&lease->news, NULL);
    if (news) {
        cJSON_Delete(lease->step);
        lease->step = news;
    }
    return lease->step;
}

static bool await_start(struct lease *lease, int64_t patience_ms, struct error *error)
{
    int64_t tell_at_ms = clock_monotonic_ms() + QUIET_WAIT_MS;
    int64_t give_up_at_ms = patience_ms < 0 ? INT64_MAX : clock_monotonic_ms() + patience_ms;
    while (!lease_has_ended(lease_step(lease))) {
        if (json_get(lease->step, "started_at"))
            return true;
        if (clock_monotonic_ms() >= give_up_at_ms)
            return error_set(error, ERROR_CONFLICT, "the job's other steps leave no room for this one");
        if (clock_monotonic_ms() >= tell_at_ms) {
            terminal_note("%s: waiting for the job's other steps to leave room; with --overlap it would share theirs",
                          lease->driver->name);
            tell_at_ms = INT64_MAX;
        }
        if (driver_is_stop(driver_wait(lease->driver, NULL, 0, MIN(tell_at_ms, give_up_at_ms))))
            return error_set(error, ERROR_CONFLICT, "interrupted before the step could start");
    }
    return error_set(error, ERROR_CONFLICT, "the step ended before it could start: %s",
                     json_get_text(lease->step, "reason", ""));
}

struct lease *lease_open(const struct driver *driver, const char *task, const cJSON *request, int64_t patience_ms,
                         struct error *error)
{
    g_autofree char *steps = remote_path("tasks", task, "/steps");
    struct client *client = client_copy(driver->client, error);
    cJSON *step = client ? driver_send(driver, "POST", steps, request, error) : NULL;
    if (!step) {
        client_free(client);
        return NULL;
    }
    struct lease *lease = g_new(struct lease, 1);
    *lease = (struct lease){driver, g_strdup_printf("%s/%" PRId64, steps, json_get_integer(step, "number", 0)), step,
                            .client = client, .version = json_get_integer(step, "version", 0)};
    driver_guard(driver, lease->path);
    lease->thread = g_thread_new("lease", follow, lease);
    if (await_start(lease, patience_ms, error))
        return lease;
    lease_close(lease, &(struct task_status){REASON_CANCELLED, NO_EXIT_CODE});
    return NULL;
}

static cJSON *outcome_json(const struct task_status *outcome)
{
    cJSON *body = json_object();
    json_put(body, "reason", json_text(END_REASON_NAMES[outcome->reason]));
    json_put(body, "exit_code", outcome->exit_code == NO_EXIT_CODE ? json_null() : json_integer(outcome->exit_code));
    json_put(body, "signal", outcome->signal ? json_integer(outcome->signal) : json_null());
    json_put(body, "cpu_seconds", json_thousandths(outcome->cpu_ms));
    json_put(body, "peak_memory", json_integer(outcome->peak_memory_bytes));
    return body;
}

void lease_close(struct lease *lease, const struct task_status *outcome)
{
    struct error error;
    g_autofree char *path = g_strconcat(lease->path, "/end", NULL);
    g_autoptr(cJSON) body = outcome_json(outcome);
    lease->must_close = true;
    client_interrupt(lease->client);
    g_autoptr(cJSON) answer = driver_send(lease->driver, "POST", path, body, &error);
    if (!answer)
        terminal_note("%s: the step's end is not recorded: %s", lease->driver->name, error.message);
    g_thread_join(lease->thread);
    client_free(lease->client);
    cJSON_Delete(lease->news);
    cJSON_Delete(lease->step);
    g_free(lease->path);
    g_free(lease);
}
