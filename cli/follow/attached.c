#include "cli/follow/attached.h"

#include "base/client/stream.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

struct feeder {
    struct client *client;
    char *job;
    struct client_stream stream;
    GThread *thread;
    bool has_opened, has_failed;
};

static bool is_above(const cJSON *job, const char *field, int64_t most)
{
    const char *text = json_get_text(job, field, NULL);
    return (text ? g_ascii_strtoll(text, NULL, 10) : json_get_integer(job, field, 0)) > most;
}

bool attached_request(cJSON *job, const char *kind, struct error *error)
{
    if (is_above(job, "retries", 0) || json_get_bool(job, "requeue") || json_first(json_get(job, "requeue_on")) ||
        g_str_equal(json_get_text(job, "kind", ""), "service"))
        return flag_misuse(error, "your input can be read only once, so the task cannot be one that runs again: leave "
                                  "out --retries, --requeue, --requeue-on and --kind");
    if (json_get(job, "indices") || (is_above(job, "count", 1) && !json_get_bool(job, "gang")))
        return flag_misuse(
            error, "your input goes to one task: leave out --count and --indices, or with --gang it goes to task 0");
    cJSON_DeleteItemFromObjectCaseSensitive(job, "requeue");
    cJSON_AddFalseToObject(job, "requeue");
    cJSON_AddStringToObject(job, "stdin", kind);
    return true;
}

bool attached_leaves_job(const cJSON *result)
{
    return g_str_equal(json_get_text(result, "reason", ""), "launch_failed");
}

static void on_change(void *context, const struct error *outage G_GNUC_UNUSED)
{
    ((struct feeder *)context)->has_opened = true;
}

static void *feed(void *context)
{
    struct feeder *feeder = context;
    struct error error;
    g_autoptr(cJSON) result = client_stream_run(feeder->client, &feeder->stream, &error);
    /* A job that has ended before it was attached to says why itself. */
    bool was_too_late = !result && !feeder->has_opened && g_str_equal(error.code, "conflict");
    feeder->has_failed = result ? attached_leaves_job(result) : !feeder->stream.must_close && !was_too_late;
    if (!feeder->has_failed)
        return NULL;
    terminal_note("berth: the task cannot be given its input: %s",
                  result ? json_get_text(result, "message", "it could not be launched") : error.message);
    g_autofree char *path = remote_path("jobs", feeder->job, NULL);
    client_send(feeder->client, &(struct client_request){.method = "DELETE", .path = path}, NULL, &error);
    return NULL;
}

struct feeder *feeder_start(const struct client *client, const char *job, struct error *error)
{
    struct client *own = client_copy(client, error);
    if (!own)
        return NULL;
    struct feeder *feeder = g_new(struct feeder, 1);
    *feeder = (struct feeder){own, g_strdup(job)};
    feeder->stream = (struct client_stream){
        feeder->job,      "attach", .fds = {STDIN_FILENO, -1, -1}, .waits_for_start = true, .on_change = on_change,
        .context = feeder};
    feeder->thread = g_thread_new("feeder", feed, feeder);
    return feeder;
}

bool feeder_stop(struct feeder *feeder)
{
    feeder->stream.must_close = true;
    client_interrupt(feeder->client);
    g_thread_join(feeder->thread);
    bool is_whole = !feeder->has_failed;
    client_free(feeder->client);
    g_free(feeder->job);
    g_free(feeder);
    return is_whole;
}

bool attached_input_waits(void)
{
    int bytes = 0;
    return !isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes != 0;
}
