#include "cli/follow/inside.h"

#include "cli/flags/signals.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"

#include <errno.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128 };

/* What a full-screen program that was cut off has not undone: the other screen, reports of the mouse, of focus and of
 * pastes, the modes of the keys, a hidden cursor, and colours. */
static const char RESET[] = "\033[?1047l\033[?1000l\033[?1002l\033[?1003l\033[?1004l\033[?1006l\033[?2004l\033[?1l\033>"
                            "\033[?25h\033[m\r\n";

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
static const int FATAL_SIGNALS[] = {SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

/* A process has one terminal and one handler for each signal. */
static struct {
    struct client *client;
    struct client_stream *stream;
    atomic_bool passes_signals;
    atomic_int last_signal;
    bool has_opened, is_in_outage;
    atomic_bool is_raw;
    struct termios modes; /* as they were found */
} inside;

static void put_back(void)
{
    if (atomic_exchange(&inside.is_raw, false))
        tcsetattr(STDIN_FILENO, TCSANOW, &inside.modes);
}

/* During an outage no key reaches the task, so Ctrl-C becomes this program's own again. */
static void make_raw(void)
{
    if (!inside.is_raw && tcgetattr(STDIN_FILENO, &inside.modes) != 0)
        return;
    struct termios raw = inside.modes;
    cfmakeraw(&raw);
    if (inside.is_in_outage) {
        raw.c_lflag |= ISIG;
        raw.c_oflag = inside.modes.c_oflag;
        raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE;
    }
    inside.is_raw = true;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

static void on_change(void *unused G_GNUC_UNUSED, const struct error *outage)
{
    if (inside.is_in_outage && !outage)
        terminal_note("berth: connected again");
    inside.has_opened = true;
    inside.is_in_outage = outage != NULL;
    if (inside.stream->has_terminal)
        make_raw();
    if (outage)
        terminal_note("berth: the connection to the task is lost; connecting again, or Ctrl-C gives up");
}

static void on_signal(int number)
{
    int saved = errno;
    if (number != SIGWINCH) {
        bool can_pass = number != SIGHUP && inside.has_opened && !inside.is_in_outage;
        inside.last_signal = number;
        if (can_pass && atomic_exchange(&inside.passes_signals, false))
            inside.stream->signal = number;
        else
            inside.stream->must_close = true;
    }
    client_interrupt(inside.client);
    errno = saved;
}

static void on_fatal_signal(int number)
{
    put_back();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_deferred_signal(void *unused G_GNUC_UNUSED)
{
    on_signal(SIGINT);
}

/* One that is ignored, as under nohup, stays so. */
static void handle(const int *numbers, size_t count, void (*handler)(int number))
{
    for (size_t i = 0; i < count; i++)
        if (signal(numbers[i], handler) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

static int status_of(const cJSON *result)
{
    int64_t signal_number = result ? json_get_integer(result, "signal", 0) : inside.last_signal;
    return (int)(signal_number ? SIGNAL_STATUS + signal_number
                               : json_get_integer(result, "exit_code", EXIT_NO_TASK_CODE));
}

cJSON *inside_run(struct invocation *invocation, struct client_stream *stream, bool passes_signals, struct error *error)
{
    if (!(inside.client = remote_client(invocation, error)))
        return NULL;
    inside.stream = stream;
    inside.passes_signals = passes_signals;
    inside.has_opened = inside.is_in_outage = false;
    stream->on_change = on_change;
    signal(SIGPIPE, SIG_IGN);
    signals_on_stop(on_deferred_signal, NULL);
    handle(STOP_SIGNALS, G_N_ELEMENTS(STOP_SIGNALS), on_signal);
    if (stream->has_terminal) {
        sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
        handle(FATAL_SIGNALS, G_N_ELEMENTS(FATAL_SIGNALS), on_fatal_signal);
    }

    cJSON *result = client_stream_run(inside.client, stream, error);

    signal(SIGWINCH, SIG_DFL);
    signals_defer();
    if (inside.is_raw && !json_get(result, "exit_code") && terminal_is_live(stdout)) {
        fputs(RESET, stdout);
        fflush(stdout);
        clearerr(stdout);
    }
    put_back();
    if (!result && g_str_equal(error->code, CLIENT_STREAM_UNREAD))
        inside.last_signal = SIGPIPE;
    invocation->exit_status = status_of(result);
    return result;
}
