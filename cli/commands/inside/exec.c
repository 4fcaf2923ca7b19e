#include "cli/commands/jobs/job_request.h"
#include "cli/flags/encode.h"
#include "cli/follow/inside.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"

#include <fcntl.h>
#include <unistd.h>

static bool exec(struct invocation *invocation, struct error *error)
{
    cJSON *command = job_request_words(invocation->operands + 1, error);
    if (!command)
        return false;
    g_autoptr(cJSON) parameters = encode_object_of("command", command);
    bool has_terminal = invocation_switch(invocation, "tty");
    bool has_input = has_terminal || invocation_switch(invocation, "stdin");
    int input = has_input ? STDIN_FILENO : open("/dev/null", O_RDONLY | O_CLOEXEC);
    struct client_stream stream = {invocation->operands[0],
                                   "exec",
                                   parameters,
                                   {input, STDOUT_FILENO, STDERR_FILENO},
                                   .has_terminal = has_terminal};
    g_autoptr(cJSON) result = inside_run(invocation, &stream, !has_terminal, error);
    if (!has_input)
        close(input);
    if (json_get(result, "message"))
        terminal_note("berth: %s", json_get_text(result, "message", ""));
    return result || stream.must_close || g_str_equal(error->code, CLIENT_STREAM_UNREAD);
}

const struct command command_exec = {
    .name = "exec",
    .operands = "TASK -- COMMAND...",
    .summary = "Run a command beside a running task",
    .details = "The command has the task's account, directory, environment, limits, GPUs and image, and ends with the "
               "task. A job's id stands for its first task. Ctrl-C goes to the command, and a second one kills it.\n"
               "Exits with the command's code, or 128 plus its signal, or 125 if it could not be run.",
    .examples = "berth exec $job -- nvidia-smi\n"
                "berth exec --tty $job.3 -- bash\n"
                "berth exec -i $job -- tee settings.yml < settings.yml",
    .flags =
        (const struct flag[]){
            {"stdin", NULL, "Pass your input to the command", .letter = 'i'},
            {"tty", NULL, "Give it a terminal, and your input", .letter = 't'},
            {0},
        },
    .groups = {&remote_flags},
    .failure_status = EXIT_NO_TASK_CODE,
    .run = exec,
};
