#include "base/clock.h"
#include "base/json/write.h"
#include "cli/follow/download.h"
#include "cli/text/terminal.h"
#include "cli/view/job_text.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define HEADING "==> %s <=="

struct log_copy {
    bool follows, is_filtered;
    struct terminal_filter filter;
    GString *kept; /* for --json */
    struct download download;
    int64_t noted_bytes; /* of those that are missing */
    int write_failure;   /* an errno, or 0 */
    bool is_away;        /* no text has come since a read failed */
};

static bool copy_out(void *context, struct bytes data)
{
    struct log_copy *copy = context;
    copy->is_away = false;
    if (copy->kept) {
        g_string_append_len(copy->kept, data.data, (gssize)data.length);
        return true;
    }
    g_autoptr(GString) filtered = copy->is_filtered ? g_string_new(NULL) : NULL;
    if (filtered) {
        terminal_filter(&copy->filter, data.data, data.length, filtered);
        data = bytes_of(filtered);
    }
    if (fwrite(data.data, 1, data.length, stdout) != data.length || fflush(stdout) != 0)
        copy->write_failure = errno;
    return !copy->write_failure;
}

static void note_missing(struct log_copy *copy)
{
    if (copy->download.missing_bytes > copy->noted_bytes)
        terminal_note("berth: %" PRId64 " bytes of the output are missing%s: " DOWNLOAD_WHY_MISSING,
                      copy->download.missing_bytes, copy->noted_bytes ? " by now" : "");
    copy->noted_bytes = copy->download.missing_bytes;
}

/* A follower may never see the end, so it is told at once. Others are told last, where they will look. */
static void take_missing(void *context, int64_t byte_count G_GNUC_UNUSED)
{
    struct log_copy *copy = context;
    if (copy->follows)
        note_missing(copy);
}

static bool read_logs(struct invocation *invocation, const char *path, struct log_copy *copy, struct error *error)
{
    struct client_request request = download_request(&copy->download, path);
    g_autoptr(cJSON) answer = remote_call(invocation, &request, error);
    if (copy->write_failure)
        return error_set(error, ERROR_SYSTEM, "cannot write the output: %s", g_strerror(copy->write_failure));
    return answer && download_check_end(&copy->download, error);
}

/* Goes on after a read that failed with `error`. Until it has begun, only a follower waits, and only for the server. */
static bool read_on(struct invocation *invocation, const char *path, struct log_copy *copy, struct error *error)
{
    if (!copy->download.has_begun && (!copy->follows || g_str_equal(error->code, "node_unreachable")))
        return false;
    do {
        if (!download_is_worth_retrying(&copy->download, error, clock_monotonic_ms()))
            return false;
        if (!copy->is_away)
            terminal_note("berth: %s; trying again", error->message);
        copy->is_away = true;
        g_usleep(REMOTE_RETRY_MS * G_TIME_SPAN_MILLISECOND);
    } while (!read_logs(invocation, path, copy, error));
    return true;
}

/* Every read names the attempt that was the newest of `task`, as a later one may begin meanwhile. A task that has had
 * none may never have one, so its first read names none. */
static bool copy_logs(struct invocation *invocation, const cJSON *task, struct log_copy *copy, struct error *error)
{
    g_autofree char *route = remote_path("tasks", json_get_text(task, "id", ""), "/logs");
    g_autoptr(GString) path = g_string_new(route);
    remote_query_flags(path, invocation, invocation->command->flags);
    const cJSON *attempt = job_text_last_attempt(task);
    g_autofree char *number = g_strdup_printf("%" PRId64, json_get_integer(attempt, "number", 0));
    g_autoptr(GString) pinned_path = g_string_new(path->str);
    if (!invocation_text(invocation, "attempt"))
        remote_query(pinned_path, "attempt", number);
    return read_logs(invocation, attempt ? pinned_path->str : path->str, copy, error) ||
           read_on(invocation, pinned_path->str, copy, error);
}

static void show_json(struct invocation *invocation, const char *id, const struct log_copy *copy)
{
    g_autofree char *text = g_utf8_make_valid(copy->kept->str, (gssize)copy->kept->len);
    g_autoptr(cJSON) answer = json_object();
    json_put(answer, "task", json_text(id));
    json_put(answer, "text", json_text(text));
    json_put(answer, "missing_bytes", json_integer(copy->download.missing_bytes));
    view_json(invocation, answer);
}

static bool show_task(struct invocation *invocation, const char *id, struct error *error)
{
    g_autofree char *task_path = remote_path("tasks", id, NULL);
    g_autoptr(cJSON) task = remote_get(invocation, task_path, error);
    if (!task)
        return false;
    if (g_str_equal(json_get_text(task, "state", ""), "pending") && !job_text_last_attempt(task))
        terminal_note("%s has not started; `berth why %s` says why.", id, json_get_text(task, "job", ""));
    g_autoptr(GString) kept = invocation_switch(invocation, "json") ? g_string_new(NULL) : NULL;
    struct log_copy copy = {.follows = invocation_switch(invocation, "follow"),
                            .is_filtered = isatty(STDOUT_FILENO) && !invocation_switch(invocation, "raw"),
                            .kept = kept};
    download_init(&copy.download, (struct download_listener){copy_out, take_missing, &copy});
    bool copied = copy_logs(invocation, task, &copy, error);
    if (copy.is_filtered && !kept && terminal_has_colour(stdout))
        fputs(TERMINAL_PLAIN, stdout);
    if (copied && kept)
        show_json(invocation, id, &copy);
    note_missing(&copy);
    download_clear(&copy.download);
    const char *message = json_get_text(job_text_last_attempt(task), "message", NULL);
    if (copied && message && !invocation_text(invocation, "attempt"))
        terminal_note("berth: %s", message);
    return copied;
}

/* One task's missing output does not hide the others'. Returns whether to go on. */
static bool pass_over(struct invocation *invocation, const struct error *error)
{
    if (error->kind == ERROR_UNAUTHORIZED ||
        (error->kind == ERROR_UNAVAILABLE && !g_str_equal(error->code, "node_unreachable")))
        return false;
    terminal_error(error);
    invocation->exit_status = EXIT_FAILED;
    return true;
}

static bool show_job(struct invocation *invocation, const char *id, struct error *error)
{
    bool all = invocation_switch(invocation, "all");
    g_autofree char *path = remote_path("jobs", id, "/tasks");
    g_autoptr(cJSON) page = remote_list(invocation, path, all ? REMOTE_ALL : 1, error);
    if (!page)
        return false;
    const cJSON *first = json_first(json_get(page, "items"));
    if (!all && json_get(page, "next"))
        terminal_note("This is task %" PRId64 "; name another as %s.INDEX, or give --all.",
                      json_get_integer(first, "index", 0), id);
    if (!all)
        return show_task(invocation, json_get_text(first, "id", ""), error);
    JSON_EACH(task, json_get(page, "items")) {
        if (!job_text_last_attempt(task))
            continue;
        terminal_note(HEADING, json_get_text(task, "id", ""));
        if (!show_task(invocation, json_get_text(task, "id", ""), error) && !pass_over(invocation, error))
            return false;
    }
    return true;
}

static bool show_logs(struct invocation *invocation, struct error *error)
{
    bool has_many = invocation->operand_count > 1;
    if (invocation_switch(invocation, "follow") && (has_many || invocation_switch(invocation, "all")))
        return flag_misuse(error, "--follow takes one task; `berth run` follows all of a job's");
    remote_resolve_numbers(invocation, invocation->operand_count);
    for (char **id = invocation->operands; *id; id++) {
        if (has_many)
            terminal_note(HEADING, *id);
        bool shown = remote_is_task_id(*id) ? show_task(invocation, *id, error) : show_job(invocation, *id, error);
        if (!shown && !(has_many && pass_over(invocation, error)))
            return false;
    }
    return true;
}

const struct command command_logs = {
    .name = "logs",
    .operands = "JOB...",
    .summary = "Print a task's output",
    .details =
        "A job's id means its first task; JOB.INDEX names any other. On a terminal, colours pass and other control "
        "sequences are spelled out.\n"
        "It carries on through a restart of the server or the agent. If the node has cut the output, it says on "
        "stderr how many bytes are missing.",
    .examples = "berth logs --follow $job\nberth logs --tail 20 $(berth tasks $job --state failed --quiet)",
    .flags =
        (const struct flag[]){
            {"follow", NULL, "Wait for it to start, and go on until it ends", "follow", .letter = 'f'},
            {"tail", "LINES", "Only the last so many", "tail"},
            {"stream", "STREAM", "Which output", "stream",
             .choices = (const char *const[]){"both", "stdout", "stderr", NULL}},
            {"attempt", "N", "From 0 (default: the newest)", "attempt"},
            {"all", NULL, "Every task of the job that has started, in order", .letter = 'a'},
            {"raw", NULL, "Send control sequences to the terminal as they are"},
            {"json", NULL, "Print an object for each task, with its \"text\" and \"missing_bytes\""},
            {0},
        },
    .groups = {&remote_flags},
    .run = show_logs,
};
