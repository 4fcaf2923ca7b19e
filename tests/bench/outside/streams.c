/* Streams between a client on one replica and an agent on another. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <netinet/in.h>

#include "base/client/stream.h"
#include "bench/outside/rig.h"
#include "support/folder.h"
#include "support/port.h"
#include "support/redis.h"
#include "support/wait.h"

static struct rig near, far;

static void start(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    const char *const *flags = WORDS("--redis", redis_start(NULL)->url);
    near = rig_start(flags);
    far = rig_start(flags);
    rig_start_agent(&far, 8);
}

TestSuite(streams, .timeout = RIG_TIMEOUT_S, .init = start);

/* What `berth shell` does, in a thread, with a socket for the user's terminal. */
struct shell {
    struct client *client;
    struct client_stream stream;
    int keyboard;
    GThread *thread;
};

static atomic_int open_shells;

static void on_change(void *unused G_GNUC_UNUSED, const struct error *outage)
{
    open_shells += outage == NULL;
}

static void *attach(void *context)
{
    struct shell *shell = context;
    struct error error;
    cJSON_Delete(client_stream_run(shell->client, &shell->stream, &error));
    return NULL;
}

static void open_shell(struct shell *shell)
{
    const char *job =
        server_submit(near.server, "{'command': ['cat'], 'stdin': 'terminal', 'resources': {'cpu': 0.001}}");
    int ends[2], before = open_shells;
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    *shell = (struct shell){rig_connect(&near),
                            {job, "attach", .fds = {ends[1], ends[1], -1}, .has_terminal = true,
                             .waits_for_start = true, .on_change = on_change},
                            ends[0]};
    shell->thread = g_thread_new("shell", attach, shell);
    WAIT_UNTIL(open_shells > before);
}

static void close_shells(struct shell *shells, int count)
{
    for (int i = 0; i < count; i++) {
        shells[i].stream.must_close = true;
        client_interrupt(shells[i].client);
    }
    for (int i = 0; i < count; i++)
        g_thread_join(shells[i].thread);
    WAIT_UNTIL(rig_running(&near) == 0);
}

/* Prints the median and the 99th percentile of a call that is made now and then. */
static void print_delays(const char *title, void (*call)(void *context), void *context)
{
    enum { SAMPLES = 400, PAUSE_US = 5000 };
    double delays_ms[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        g_usleep(PAUSE_US);
        double began = rig_seconds();
        call(context);
        delays_ms[sample] = (rig_seconds() - began) * 1000;
    }
    double median = rig_quantile(delays_ms, SAMPLES, 0.5);
    printf("%s: %.2f ms, and 99%% within %.2f ms\n", title, median, rig_quantile(delays_ms, SAMPLES, 0.99));
}

static void type_key(void *context)
{
    const struct shell *shell = context;
    char key = 'x';
    cr_assert(write(shell->keyboard, &key, 1) == 1 && read(shell->keyboard, &key, 1) == 1 && key == 'x');
}

Test(streams, echo)
{
    struct shell shell;
    open_shell(&shell);
    print_delays("A key's echo", type_key, &shell);
    close_shells(&shell, 1);
}

Test(streams, idling)
{
    enum { SHELLS = 1000, IDLE_S = 2 * STREAM_PING_S };
    struct shell *shells = g_new(struct shell, SHELLS);
    for (int i = 0; i < SHELLS; i++)
        open_shell(&shells[i]);
    pid_t pids[] = {near.server->process->pid, far.server->process->pid};
    double before[] = {rig_cpu_seconds(pids[0]), rig_cpu_seconds(pids[1])};
    g_usleep((gulong)IDLE_S * G_USEC_PER_SEC);
    printf("%d idle shells, in percent of a core: the clients' replica %.2f, the agent's %.2f\n", SHELLS,
           (rig_cpu_seconds(pids[0]) - before[0]) * 100 / IDLE_S,
           (rig_cpu_seconds(pids[1]) - before[1]) * 100 / IDLE_S);
    cr_assert_eq(open_shells, SHELLS, "a shell had to connect again");
    type_key(&shells[0]);
    close_shells(shells, SHELLS);
    g_free(shells);
}

/* Zeros from one socket to another, until it is told to stop. */
struct transfer {
    int from, to;
    atomic_bool must_stop;
    GThread *writer, *reader;
    double began, bytes;
};

static void *write_zeros(void *context)
{
    static const char zeros[256 << 10];
    struct transfer *transfer = context;
    while (!transfer->must_stop && write(transfer->from, zeros, sizeof zeros) > 0)
        continue;
    shutdown(transfer->from, SHUT_WR);
    return NULL;
}

static void *read_to_end(void *context)
{
    static char buffer[256 << 10];
    struct transfer *transfer = context;
    for (ssize_t length; (length = read(transfer->to, buffer, sizeof buffer)) > 0;)
        transfer->bytes += (double)length;
    return NULL;
}

static void begin_transfer(struct transfer *transfer, int local_port, int listener, bool is_download)
{
    int local = port_connect(local_port), remote = accept(listener, NULL, NULL);
    *transfer = (struct transfer){is_download ? remote : local, is_download ? local : remote, .began = rig_seconds()};
    transfer->writer = g_thread_new("writer", write_zeros, transfer);
    transfer->reader = g_thread_new("reader", read_to_end, transfer);
}

/* Returns the megabytes a second. */
static double end_transfer(struct transfer *transfer)
{
    transfer->must_stop = true;
    g_thread_join(transfer->writer);
    g_thread_join(transfer->reader);
    close(transfer->from);
    close(transfer->to);
    return transfer->bytes / 1e6 / (rig_seconds() - transfer->began);
}

static int listen_on(int port)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    cr_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    return listener;
}

static void submit_held(void *unused G_GNUC_UNUSED)
{
    rig_send(&near, "POST", "/v1/jobs", "{'command': ['true'], 'held': true}");
}

Test(streams, forward)
{
    int local_port = port_reserve(), remote_port = port_reserve(), listener = listen_on(remote_port);
    const char *job = server_submit(near.server, "{'command': ['sleep', '600']}");
    struct process *forward = process_start(
        "forward",
        WORDS(BERTH_PROGRAM, "forward", "--server", near.server->url, job, textf("%d:%d", local_port, remote_port)),
        WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    WAIT_UNTIL(process_printed(forward, "leads to"));
    struct transfer transfer;
    double rates[2][RIG_ROUNDS];
    for (int round = 0; round < 2 * RIG_ROUNDS; round++) {
        begin_transfer(&transfer, local_port, listener, round % 2);
        g_usleep((gulong)2 * G_USEC_PER_SEC);
        rates[round % 2][round / 2] = end_transfer(&transfer);
    }
    printf("A forwarded port: %.0f MB/s to the task, and %.0f MB/s from it\n", rig_quantile(rates[0], RIG_ROUNDS, 0.5),
           rig_quantile(rates[1], RIG_ROUNDS, 0.5));

    print_delays("A durable submission", submit_held, NULL);
    begin_transfer(&transfer, local_port, listener, true);
    print_delays("The same beside a forwarded port at full speed", submit_held, NULL);
    end_transfer(&transfer);
    rig_send(&near, "DELETE", textf("/v1/jobs/%s", job), NULL);
    process_wait(forward);
}

static double time_copy(const char *from, const char *to)
{
    double began = rig_seconds();
    struct process *copy = process_start("cp", WORDS(BERTH_PROGRAM, "cp", "--server", near.server->url, from, to),
                                         WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    cr_assert_eq(process_wait(copy), 0, "%s", process_log(copy));
    return rig_seconds() - began;
}

Test(streams, cp)
{
    enum { MEGABYTES = 400 };
    const char *job = server_submit(near.server, "{'command': ['touch', 'ran']}");
    server_get(near.server, textf("/v1/jobs/%s?wait=30s", job));
    const char *local = folder_write("large", ""), *remote = textf("%s:large", job);
    cr_assert_eq(truncate(local, (off_t)MEGABYTES * 1000000), 0);
    double rates[2][RIG_ROUNDS];
    for (int round = 0; round < RIG_ROUNDS; round++) {
        rates[0][round] = MEGABYTES / time_copy(local, remote);
        rates[1][round] = MEGABYTES / time_copy(remote, local);
    }
    printf("berth cp of %d MB: %.0f MB/s to the task, and %.0f MB/s from it\n", MEGABYTES,
           rig_quantile(rates[0], RIG_ROUNDS, 0.5), rig_quantile(rates[1], RIG_ROUNDS, 0.5));
}

Test(streams, upload)
{
    enum { MEGABYTES = 130 };
    cr_assert_eq(g_mkdir_with_parents(folder_path("project"), 0700), 0);
    cr_assert_eq(truncate(folder_write("project/large", ""), (off_t)MEGABYTES * 1000000), 0);
    double began = rig_seconds();
    struct process *submit = process_start(
        "submit",
        WORDS(BERTH_PROGRAM, "submit", "--server", near.server->url, "--upload", folder_path("project"), "--", "true"),
        WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    g_autoptr(GArray) delays_ms = g_array_new(FALSE, FALSE, sizeof(double));
    for (; process_is_running(submit); g_usleep(5000)) {
        double sent = rig_seconds();
        submit_held(NULL);
        g_array_append_vals(delays_ms, &(double){(rig_seconds() - sent) * 1000}, 1);
    }
    cr_assert_eq(submit->status, 0, "%s", process_log(submit));
    double *delays = &g_array_index(delays_ms, double, 0), rate = MEGABYTES / (rig_seconds() - began);
    double median = rig_quantile(delays, delays_ms->len, 0.5);
    printf("An upload of %d MB: %.0f MB/s; a durable submission beside it: %.2f ms, and 99%% within %.2f ms\n",
           MEGABYTES, rate, median, rig_quantile(delays, delays_ms->len, 0.99));
}
