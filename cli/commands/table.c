#include "cli/flags/command.h"

extern const struct command command_run, command_submit, command_rerun, command_schedules, command_schedule,
    command_schedule_set, command_schedule_delete;
extern const struct command command_jobs, command_job, command_tasks, command_why, command_logs, command_wait;
extern const struct command command_cancel, command_hold, command_release, command_update, command_scale;
extern const struct command command_status, command_top, command_events, command_usage, command_nodes, command_node,
    command_queues, command_queue, command_reservations;
extern const struct command command_cordon, command_uncordon, command_drain, command_node_set, command_node_delete,
    command_queue_set, command_queue_delete, command_token, command_token_create, command_token_revoke,
    command_token_resume, command_backup, command_restore, command_import;
extern const struct command command_sim;
extern const struct command command_dev, command_server, command_agent, command_keeper;
extern const struct command command_help, command_man, command_completion, command_version, command_complete;

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

const struct command_section command_sections[] = {
    {"Start work", COMMANDS(&command_run, &command_submit, &command_rerun, &command_schedules, &command_schedule,
                            &command_schedule_set, &command_schedule_delete)},
    {"Follow jobs", COMMANDS(&command_jobs, &command_job, &command_tasks, &command_why, &command_logs, &command_wait)},
    {"Change jobs", COMMANDS(&command_cancel, &command_hold, &command_release, &command_update, &command_scale)},
    {"See the cluster", COMMANDS(&command_status, &command_top, &command_events, &command_usage, &command_nodes,
                                 &command_node, &command_queues, &command_queue, &command_reservations)},
    {"Administer",
     COMMANDS(&command_cordon, &command_uncordon, &command_drain, &command_node_set, &command_node_delete,
              &command_queue_set, &command_queue_delete, &command_import, &command_token, &command_token_create,
              &command_token_revoke, &command_token_resume, &command_backup, &command_restore, &command_sim)},
    {"Run a cluster", COMMANDS(&command_dev, &command_server, &command_agent, &command_keeper)},
    {"This program", COMMANDS(&command_help, &command_man, &command_completion, &command_version)},
    {NULL, COMMANDS(&command_complete)},
    {0},
};
