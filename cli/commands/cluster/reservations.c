#include "cli/view/view.h"

static const struct listing listing = {
    "reservations",
    "job",
    (const struct column[]){
        {"NODE", "node"},
        {"JOB", "job"},
        {"KIND", "kind"},
        {"RESOURCES", "resources", cell_resources},
        {"EXPIRES IN", "expires_at", cell_age, COLUMN_RIGHT},
        {0},
    },
};

static bool list_reservations(struct invocation *invocation, struct error *error)
{
    return view_list(invocation, &listing, "/v1/reservations", error);
}

const struct command command_reservations = {
    .name = "reservations",
    .summary = "List the room that is set aside for waiting jobs",
    .examples = "berth reservations",
    .groups = {&view_list_flags, &remote_flags},
    .run = list_reservations,
};
