#include "agent/keeper/keeper.h"

#include "agent/keeper/streams/copier.h"
#include "cli/commands/daemons/daemon.h"

static bool keep(struct invocation *invocation, struct error *error)
{
    struct keeper_config config = {
        .data_dir = invocation_text(invocation, "data-dir"),
        .cgroup = invocation_text(invocation, "cgroup"),
        .exit_when_idle = invocation_switch(invocation, "exit-when-idle"),
    };
    if (!config.data_dir)
        return flag_misuse(error, "berth keeper needs --data-dir, the same as its agent's");
    daemon_set_up_log(invocation);
    return keeper_run(&config, error);
}

const struct command command_keeper = {
    .name = "keeper",
    .summary = "Own a node's tasks while its agent comes and goes",
    .details = "An agent starts its own keeper. Run one yourself only to give it a unit of its own under a service "
               "manager. On SIGTERM it stops its tasks.",
    .examples = "berth keeper --data-dir /var/lib/berth/agent",
    .flags =
        (const struct flag[]){
            {"data-dir", "DIR", "The agent's data directory", .from_environment = true},
            {"cgroup", "DIR", "A cgroup v2 subtree to limit tasks in (default: its own, if systemd delegated it)",
             .from_environment = true},
            {"exit-when-idle", NULL, "Exit when there is no task and no agent"},
            {0},
        },
    .groups = {&daemon_log_flags},
    .run = keep,
};

static bool copy(G_GNUC_UNUSED struct invocation *invocation, G_GNUC_UNUSED struct error *error)
{
    copier_run();
}

const struct command command_copier = {
    .name = COPIER_COMMAND,
    .summary = "Copy a task's files, for the keeper that starts this",
    .run = copy,
};
