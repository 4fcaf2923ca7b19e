#include "cli/follow/copy.h"
#include "cli/remote.h"

#include <string.h>

/* As with scp, a word is a task's if it has a colon before any slash. Returns the task, to free, or NULL. */
static char *split_task(const char *word, const char **path)
{
    size_t length = strcspn(word, ":/");
    bool is_tasks = length > 0 && word[length] == ':';
    *path = is_tasks ? word + length + 1 : word;
    return is_tasks ? g_strndup(word, length) : NULL;
}

static bool cp(struct invocation *invocation, struct error *error)
{
    const char *from, *to;
    g_autofree char *from_task = split_task(invocation->operands[0], &from);
    g_autofree char *to_task = split_task(invocation->operands[1], &to);
    if (!from_task == !to_task)
        return flag_misuse(error, "one of the two is TASK:PATH, and the other a path of this machine; put ./ before "
                                  "one that has a colon");
    if (!*(from_task ? to : from))
        return flag_misuse(error, "the path of this machine is empty; give . for this folder");
    bool is_copied = from_task ? copy_from_task(invocation, from_task, from, to, error)
                               : copy_to_task(invocation, from, to_task, to, error);
    return is_copied || (invocation->exit_status != EXIT_DONE && g_str_equal(error->code, CLIENT_INTERRUPTED));
}

const struct command command_cp = {
    .name = "cp",
    .operands = "FROM TO",
    .summary = "Copy a file or a folder from a task, or to one",
    .details = "One of the two is TASK:PATH, where a job's id stands for its first task. The path is as the task sees "
               "it, from its directory and with its account's rights, and the task may have ended.\n"
               "A TO that is a folder gets the copy inside it, and a FROM that ends in /. stands for what is in it. "
               "The copy gets its name only once it is whole.",
    .examples = "berth cp $job:checkpoints/best.pt .\n"
                "berth cp $job.3:out results\n"
                "berth cp settings.yml $job:",
    .groups = {&remote_flags},
    .run = cp,
};
