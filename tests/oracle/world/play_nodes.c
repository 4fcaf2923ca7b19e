/* Nodes, and all that they report. */
#include <string.h>

#include "oracle/world/command.h"
#include "oracle/world/reports.h"
#include "service/model/lifecycle/nodes.h"

static struct node *subject(struct command *command)
{
    struct node *node = node_find(command->model, command->subject);
    if (!node)
        world_refuse(command->world, "there is no node '%s'", command->subject);
    return node;
}

bool play_node(struct command *command)
{
    struct resources resources = command_resources(command);
    const char *users = command_text(command, "users");
    g_auto(GStrv) only_users = g_strsplit(users ? users : "", ",", -1);
    const char *cached = command_text(command, "images"); /* a node without the word cannot run any */
    g_auto(GStrv) images = g_strsplit(cached ? cached : "", ",", -1);
    const char *capabilities[CAPABILITY_COUNT + 1];
    capability_names((cached ? CAPABILITY_BIT(CAPABILITY_IMAGES) : 0) |
                         (command_flag(command, "old") ? 0 : CAPABILITY_BIT(CAPABILITY_UPDATES)),
                     capabilities);
    const char *gpus = command_text(command, "models");
    g_auto(GStrv) models = g_strsplit(gpus ? gpus : "", ",", -1);
    uint64_t unusable = (uint64_t)command_integer(command, "unusable", 0);
    struct label labels[8];
    size_t count = 0;
    for (char *label; count < G_N_ELEMENTS(labels) && (label = command_prefixed(command, "@")); count++) {
        labels[count].name = strsep(&label, "=");
        labels[count].is_list = strchr(label, ',');
        labels[count].values = (const char **)g_strsplit(label, ",", -1);
    }
    report_send(command->world, (struct heartbeat){.name = command->subject,
                                                   .resources = &resources,
                                                   .gpus = {(const char **)models, .unusable = unusable},
                                                   .only_users = (const char **)only_users,
                                                   .capabilities = capabilities,
                                                   .images = (const char **)images,
                                                   .has_labels = true,
                                                   .labels = labels,
                                                   .label_count = count});
    while (count > 0)
        g_strfreev((char **)labels[--count].values);
    return true;
}

bool play_unmount(struct command *command)
{
    struct node *node = subject(command);
    const char *name = command_text(command, "job");
    const struct job *job = name ? world_job(command->world, name) : NULL;
    if (node)
        LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
            if (attempt->task->job == job)
                report_finished(command->world, attempt, (struct task_status){REASON_EXITED, 127});
    return node;
}

bool play_beat(struct command *command)
{
    struct node *node = subject(command);
    if (node)
        report_running(command->world, node, NULL);
    return node;
}

static bool apply(struct command *command, void (*change)(struct model *model, struct node *node))
{
    struct node *node = subject(command);
    if (node)
        change(command->model, node);
    return node;
}

bool play_cordon(struct command *command)
{
    return apply(command, node_cordon);
}

bool play_uncordon(struct command *command)
{
    return apply(command, node_uncordon);
}

bool play_lose(struct command *command)
{
    return apply(command, node_lose);
}

bool play_drain(struct command *command)
{
    struct node *node = subject(command);
    if (node)
        node_plan_drain(command->model, node, command->model->now_ms + command_duration(command, "in", 0),
                        command_duration(command, "deadline", NEVER));
    return node;
}

bool play_disable(struct command *command)
{
    struct node *node = subject(command);
    if (node)
        node_update(command->model, node, &(struct node){.disabled_gpus = command_integer(command, "gpus", 0)});
    return node;
}

bool play_silence(struct command *command)
{
    struct node *node = subject(command);
    if (!node)
        return false;
    node_set_silent(command->model, node, true);
    world_commit(command->world); /* so that the follower knows the node */
    struct node *followed = node_find(command->world->follower.model, node->name);
    if (followed)
        node_set_silent(command->world->follower.model, followed, true);
    return true;
}

bool play_delete_node(struct command *command)
{
    struct node *node = subject(command);
    struct error error;
    if (!node || !node_delete(command->model, node, &error))
        return node && world_refuse(command->world, "%s", error.message);
    world_commit(command->world); /* or a namesake in the same commit would inherit its silence on the follower */
    return true;
}
