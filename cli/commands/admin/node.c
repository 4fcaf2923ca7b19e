#include "service/model/node/node.h"
#include "cli/commands/admin/node_names.h"
#include "cli/flags/body.h"
#include "cli/view/cluster_text.h"
#include "cli/view/view.h"

static const struct column columns[] = {
    {"Node", "name"},
    {"State", NULL, cluster_text_node_state, COLUMN_STATE},
    {"Drains at", "drain_at", cell_time},
    {"Drain deadline", "drain_deadline_at", cell_time},
    {"Rests until", "resting_until", cell_time},
    {"Note", "note"},
    {"Address", "address"},
    {"Tasks", "tasks"},
    {"Used", "used", cell_resources},
    {"Resources", "resources", cell_resources},
    {"GPU models", "gpu_models"},
    {"Disabled GPUs", "disabled_gpus"},
    {"GPU problems", "gpu_problems"},
    {"Only for", "only_users"},
    {"Labels", "labels"},
    {"Version", "version"},
    {"Capabilities", "capabilities"},
    {"Images", "images"},
    {"Heard", "last_heartbeat_at", cell_time},
    {0},
};

static bool show_node(struct invocation *invocation, struct error *error)
{
    return view_named(invocation, "nodes", columns, error);
}

const struct command command_node = {
    .name = "node",
    .operands = "NODE",
    .summary = "Show a node",
    .examples = "berth node gpu07",
    .groups = {&view_flags, &remote_flags},
    .run = show_node,
};

static const struct flag_group setting_flags = {"Node settings", .fields = {&NODE_FIELDS, .is_change = true}};

static bool set_node(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) changes = body_of_changes(invocation, error);
    return changes &&
           node_names_change(invocation, (struct view_change){"PATCH", "nodes", "Updated", .body = changes}, error);
}

const struct command command_node_set = {
    .name = "node set",
    .operands = "NODE...",
    .summary = "Disable a node's GPUs, or leave a note on it",
    .examples = "berth node set gpu07 --disabled-gpus 3 --note 'ECC errors'\n"
                "berth node set gpu07 --disabled-gpus none --note none",
    .groups = {&setting_flags, &view_flags, &remote_flags},
    .run = set_node,
};

static bool delete_node(struct invocation *invocation, struct error *error)
{
    return view_change(invocation, &(struct view_change){"DELETE", "nodes", "Deleted"}, error);
}

const struct command command_node_delete = {
    .name = "node delete",
    .operands = "NODE...",
    .summary = "Forget a node that holds no task",
    .details = "Stop its agent first, or it registers again.",
    .examples = "berth node delete old03",
    .groups = {&view_flags, &remote_flags},
    .run = delete_node,
};
