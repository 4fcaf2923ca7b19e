#include "integration/agent/bench.h"

#include "agent/logs/reader.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct process *bench_keeper;

static struct channel *channel;
static GHashTable *heard, *outcomes; /* by "KIND ATTEMPT"; by attempt, until they are asked for */
static GPtrArray *handed_out;
static int64_t keeper_version;

static bool try_to_connect(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, folder_path("data/" CHANNEL_SOCKET_NAME), sizeof address.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        channel = channel_new(fd);
    else
        close(fd);
    return channel != NULL;
}

static void listen_to_keeper(void)
{
    channel_flush(channel);
    channel_fill(channel);
    for (struct message message; channel_next(channel, &message);) {
        g_hash_table_add(heard, g_strdup_printf("%d %s", message.kind, message.attempt));
        if (message.kind == MESSAGE_HELLO)
            keeper_version = message.version;
        if (message.kind != MESSAGE_ENDED)
            continue;
        struct task_status *outcome = g_new0(struct task_status, 1);
        cr_assert(task_status_decode(message.body, outcome));
        g_ptr_array_add(handed_out, outcome);
        g_hash_table_insert(outcomes, g_strdup(message.attempt), outcome);
    }
}

bool bench_has_heard(enum message_kind kind, const char *attempt)
{
    listen_to_keeper();
    return g_hash_table_contains(heard, textf("%d %s", kind, attempt));
}

int64_t bench_connect(struct message hello)
{
    bench_disconnect();
    g_hash_table_remove_all(heard);
    g_hash_table_remove_all(outcomes);
    WAIT_UNTIL(try_to_connect());
    hello.kind = MESSAGE_HELLO;
    bench_send(hello);
    WAIT_UNTIL(bench_has_heard(MESSAGE_HELLO, ""));
    return keeper_version;
}

void bench_disconnect(void)
{
    g_clear_pointer(&channel, channel_free);
}

void bench_start(const char *const *flags)
{
    heard = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    handed_out = g_ptr_array_new();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, BERTH_PROGRAM, "keeper", "--data-dir", folder_path("data"), NULL);
    if (flags)
        g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    bench_keeper = process_start("keeper", (const char *const *)argv, NULL);
    bench_connect((struct message){.version = CHANNEL_VERSION});
}

void bench_restart(void)
{
    process_restart(bench_keeper);
    bench_connect((struct message){.version = CHANNEL_VERSION});
}

void bench_stop(void)
{
    cr_assert_eq(process_stop(bench_keeper), 0, "%s", process_log(bench_keeper));
}

void bench_set_command(GPtrArray *command, const char *const *words)
{
    g_ptr_array_set_size(command, 0);
    for (; *words; words++)
        g_ptr_array_add(command, g_strdup(*words));
}

struct task_spec *bench_spec(const char *attempt, const char *shell)
{
    struct task_spec *spec = task_spec_new();
    spec->attempt = g_strdup(attempt);
    bench_set_command(spec->command, WORDS("sh", "-c", shell));
    /* The job's id must be this test's alone: a keeper that inherits an attempt kills all that bears its mark. */
    bench_set_command(spec->environment, WORDS("PATH=/usr/bin:/bin", textf("T=%s", folder_root()), "BERTH_TASK_INDEX=0",
                                               "BERTH_ATTEMPT=0", textf("BERTH_JOB_ID=%s/%s", folder_root(), attempt)));
    spec->log_cap_bytes = 1 << 20;
    spec->kill_grace_ms = 600000;
    return spec;
}

void bench_send(struct message message)
{
    channel_send(channel, &message);
    channel_flush(channel);
}

void bench_launch(struct task_spec *spec)
{
    bench_send((struct message){MESSAGE_START, spec->attempt, .spec = spec});
    task_spec_free(spec);
}

const struct task_status *bench_outcome(const char *attempt)
{
    WAIT_UNTIL((listen_to_keeper(), g_hash_table_contains(outcomes, attempt)));
    const struct task_status *outcome = g_hash_table_lookup(outcomes, attempt);
    g_hash_table_remove(outcomes, attempt);
    return outcome;
}

const struct task_status *bench_run(struct task_spec *spec)
{
    const char *attempt = textf("%s", spec->attempt);
    bench_launch(spec);
    return bench_outcome(attempt);
}

const char *bench_logs(const char *attempt)
{
    struct log_reader *reader = log_reader_new(folder_path("data/logs"), attempt, (struct log_query){true, true, -1});
    g_autoptr(GString) text = g_string_new(NULL);
    log_reader_read(reader, text, SIZE_MAX / 2);
    log_reader_free(reader);
    return textf("%s", text->str);
}
