/* The values of a row that take some working out. fields.c gives them their names. */
#pragma once

#include "cli/slurm/report/report.h"
#include "cli/slurm/rows/row.h"

typedef struct value row_value(const struct row *row);

/* Ids, and whose job it is. */
row_value row_id, row_raw_id, row_array_id, row_array_of, row_elements, row_throttle, row_name, row_user, row_uid,
    row_group, row_gid;
row_value row_partition, row_account, row_qos, row_comment, row_wckey;
/* How it stands. */
row_value row_state_name, row_state_code, row_account_state, row_reason, row_reason_or_hosts, row_dependency;
row_value row_status, row_wait_status, row_priority, row_priority_share, row_nice, row_requeues, row_is_batch;
/* Times. */
row_value row_eligible, row_start, row_end, row_elapsed, row_elapsed_raw, row_waited, row_waited_raw;
row_value row_limit, row_limit_raw, row_time_left, row_cpu_time, row_cpu_time_raw, row_cpu_used;
/* What it asks for and holds. */
row_value row_hosts, row_account_hosts, row_first_host, row_wanted_hosts, row_avoided_hosts, row_features;
row_value row_nodes_held, row_step_tasks, row_cpus_per_task, row_tasks_per_node, row_sharing, row_licenses;
row_value row_least_memory, row_memory_per_node, row_memory_per_cpu, row_memory, row_disk, row_gres, row_peak_memory;
row_value row_peak_host, row_tres, row_tres_asked, row_tres_held;
/* What it runs. */
row_value row_command, row_directory, row_submit_host, row_input, row_output, row_error_output;
