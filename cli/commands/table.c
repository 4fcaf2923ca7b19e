#include "cli/commands/table.h"

/* In the order of the help. It is expanded twice: to declare the commands, and to list them. */
/* clang-format off */
#define SECTIONS(SECTION, COMMAND) \
    SECTION("Start work", \
        COMMAND(run) COMMAND(shell) COMMAND(submit) COMMAND(rerun) COMMAND(schedules) COMMAND(schedule) COMMAND(schedule_set) \
        COMMAND(schedule_delete)) \
    SECTION("Follow jobs", \
        COMMAND(jobs) COMMAND(job) COMMAND(tasks) COMMAND(steps) COMMAND(why) COMMAND(logs) COMMAND(wait)) \
    SECTION("Get inside a task", \
        COMMAND(exec) COMMAND(step) COMMAND(forward) COMMAND(cp) COMMAND(stats) COMMAND(rsh)) \
    SECTION("Change jobs", \
        COMMAND(cancel) COMMAND(signal) COMMAND(requeue) COMMAND(hold) COMMAND(release) COMMAND(update) COMMAND(scale)) \
    SECTION("See the cluster", \
        COMMAND(status) COMMAND(top) COMMAND(events) COMMAND(usage) COMMAND(nodes) COMMAND(node) COMMAND(queues) \
        COMMAND(queue) COMMAND(reservations)) \
    SECTION("Administer", \
        COMMAND(cordon) COMMAND(uncordon) COMMAND(drain) COMMAND(node_set) COMMAND(node_delete) COMMAND(queue_set) \
        COMMAND(queue_delete) COMMAND(import) COMMAND(token) COMMAND(token_create) COMMAND(token_revoke) \
        COMMAND(token_resume) COMMAND(hooks) COMMAND(hook) COMMAND(hook_set) COMMAND(hook_test) COMMAND(hook_delete) \
        COMMAND(backup) COMMAND(restore) COMMAND(sim)) \
    SECTION("Run a cluster", \
        COMMAND(dev) COMMAND(server) COMMAND(agent) COMMAND(keeper)) \
    SECTION("This program", \
        COMMAND(help) COMMAND(man) COMMAND(completion) COMMAND(slurm_links) COMMAND(version)) \
    SECTION(NULL, \
        COMMAND(complete) COMMAND(copier) COMMAND(ranks) COMMAND(slurm_script))
/* clang-format on */

#define DECLARE_SECTION(title, commands) commands
#define DECLARE_COMMAND(name) extern const struct command command_##name;
SECTIONS(DECLARE_SECTION, DECLARE_COMMAND)

#define LIST_SECTION(title, commands) {title, (const struct command *const[]){commands NULL}},
#define LIST_COMMAND(name) &command_##name,
const struct command_section command_sections[] = {SECTIONS(LIST_SECTION, LIST_COMMAND){0}};

static const struct command *find_by_name(const char *name)
{
    for (const struct command_section *section = command_sections; section->commands; section++)
        for (const struct command *const *command = section->commands; *command; command++)
            if (g_str_equal((*command)->name, name) || g_strcmp0((*command)->alias, name) == 0)
                return *command;
    return NULL;
}

const struct command *command_find(char *const *words, int *used)
{
    if (!words[0])
        return NULL;
    g_autofree char *pair = words[1] ? g_strjoin(" ", words[0], words[1], NULL) : NULL;
    const struct command *command = pair ? find_by_name(pair) : NULL;
    *used = command ? 2 : 1;
    return command ? command : find_by_name(words[0]);
}

GPtrArray *command_list(void)
{
    GPtrArray *listed = g_ptr_array_new();
    for (const struct command_section *section = command_sections; section->commands; section++)
        for (const struct command *const *command = section->commands; section->title && *command; command++)
            g_ptr_array_add(listed, (void *)*command);
    return listed;
}
