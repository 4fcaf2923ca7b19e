/* The fields of a job. docs/architecture.md says how to add one. */
#include <signal.h>

#include "base/units.h"
#include "service/model/job/details.h"
#include "service/model/job/service.h"

enum { NAME_BYTES_MAX = 1024, LABELS_MAX = 32, PATH_BYTES_MAX = 4095, GRACE_MAX_MS = 3600000, CHECKS_MAX = 1000000 };

const char *const JOB_KIND_NAMES[] = {"batch", "service", NULL};
const char *const TIER_NAMES[] = {"preemptible", "production", NULL};

/* Each of the three numbers its own tags, and a command takes two. The records that hold them use some themselves:
 * below 9 and from 21 to 31 beside a SETTING, 0 beside a DETAIL, and from 5 to 15 beside a SERVICE. */
#define SETTING(tag, member) FIELD_AT(JOB_SETTINGS, tag, struct job_settings, member)
#define DETAIL(tag, member) FIELD_AT(JOB_DETAILS, tag, struct job_details, member)
#define SERVICE(tag, member) FIELD_AT(JOB_SERVICE_SETTINGS, tag, struct service_settings, member)

static const struct field ROWS[] = {
    {"name", FIELD_TEXT, DETAIL(JOB_TAG_NAME, name), "The job's name (default: from its command)",
     .most = NAME_BYTES_MAX},
    {"labels", FIELD_LABELS, DETAIL(JOB_TAG_LABEL, labels), "Labels to find the job by", .most = LABELS_MAX,
     .flag = "label", .letter = 'l'},
    {"command", FIELD_COMMAND, DETAIL(JOB_TAG_COMMAND_TEXT, command), "What each task runs",
     .traits = FIELD_REQUIRED | FIELD_CHANGES_IN_SERVICE | FIELD_NO_FLAG},
    {"count", FIELD_INTEGER, SETTING(9, count), "How many tasks; each gets its own BERTH_TASK_INDEX", .least = 1,
     .most = JOB_COUNT_MAX, .initial = 1, .traits = FIELD_CHANGES_IN_SERVICE, .letter = 'n'},
    {"max_parallel", FIELD_INTEGER, SETTING(10, max_parallel), "The most tasks at once", .least = 1,
     .most = JOB_COUNT_MAX, .traits = FIELD_NULLABLE | FIELD_CHANGES},
    {"resources", .traits = FIELD_CHANGES_IN_SERVICE},
    {"queue"},
    {"user"},
    {"priority", FIELD_INTEGER, SETTING(11, priority), "Higher goes first among a user's jobs",
     .least = -JOB_PRIORITY_MAX, .most = JOB_PRIORITY_MAX, .traits = FIELD_CHANGES},
    {"tier", FIELD_CHOICE, SETTING(12, tier), "Whether it may be evicted", .choices = TIER_NAMES, .value = "TIER"},
    {"constraints"},
    {"gang", FIELD_BOOL, SETTING(13, gang), "Start all tasks together, or none"},
    {"time_limit", FIELD_DURATION, SETTING(14, time_limit_ms), "For each new attempt, such as 90m or 1-12:00:00",
     .least = 1, .most = UNITS_DURATION_MAX_MS, .initial = NEVER, .traits = FIELD_NULLABLE | FIELD_CHANGES,
     .letter = 't'},
    {"kill_signal", FIELD_SIGNAL, SETTING(15, kill_signal), "What asks a task to stop", .initial = SIGTERM},
    {"kill_grace", FIELD_DURATION, SETTING(16, kill_grace_ms), "How long it then has", .most = GRACE_MAX_MS,
     .initial = 30000},
    {"retries", FIELD_INTEGER, SETTING(17, retries), "Further attempts after a task fails", .most = JOB_RETRIES_MAX},
    {"requeue", FIELD_BOOL, SETTING(18, requeue), "Run a task again if it is lost, preempted or drained",
     .initial = true},
    {"held", FIELD_BOOL, SETTING(19, held), "Start no task until the job is released", .traits = FIELD_CHANGES},
    {"after"},
    {"env", FIELD_VARIABLES, DETAIL(5, env), "Variables for each task",
     .traits = FIELD_PRIVATE | FIELD_CHANGES_IN_SERVICE, .letter = 'e'},
    {"cwd", FIELD_PATH, DETAIL(6, cwd), "Where tasks start", .least = 1, .most = PATH_BYTES_MAX,
     .traits = FIELD_NULLABLE | FIELD_PRIVATE},
    {"output", FIELD_TEXT, DETAIL(7, output),
     "Append output to this file; %j, %a and %r are the job, the index and the attempt", .least = 1,
     .most = PATH_BYTES_MAX, .traits = FIELD_NULLABLE, .value = "FILE", .letter = 'o'},
    {"kind", FIELD_CHOICE, SETTING(20, kind), "A service is restarted whenever it ends", .choices = JOB_KIND_NAMES,
     .value = "KIND"},
    {"ports", FIELD_PORTS, DETAIL(JOB_TAG_PORT, ports), "Give each task a port for each name, as BERTH_PORT_NAME",
     .most = JOB_PORTS_MAX, .flag = "port"},

    {"update", FIELD_GROUP, JOB_SERVICE_SETTINGS, .schema = "Update"},
    {"update.batch", FIELD_INTEGER, SERVICE(1, batch), "For a service: how many tasks an update replaces at a time",
     .least = 1, .most = JOB_COUNT_MAX, .initial = 1, .traits = FIELD_ALWAYS_STORED},
    {"update.healthy_after", FIELD_DURATION, SERVICE(2, healthy_after_ms), "How long a replacement must last to count",
     .most = UNITS_DURATION_MAX_MS, .initial = 30000, .traits = FIELD_ALWAYS_STORED, .flag = "healthy-after"},

    {"health", FIELD_GROUP, JOB_SERVICE_SETTINGS, .schema = "HealthCheck"},
    {"health.command", FIELD_COMMAND, DETAIL(9, health_check),
     "For a service: a command that fails when it is unhealthy", .traits = FIELD_REQUIRED},
    {"health.interval", FIELD_DURATION, SERVICE(3, health_interval_ms), "The time between checks", .least = 10,
     .most = UNITS_DURATION_MAX_MS, .initial = 10000, .traits = FIELD_ALWAYS_STORED},
    {"health.failures", FIELD_INTEGER, SERVICE(4, health_failures), "Restart after so many fail in a row", .least = 1,
     .most = CHECKS_MAX, .initial = 3, .traits = FIELD_ALWAYS_STORED},

    {"inherited_env", FIELD_VARIABLES, DETAIL(JOB_TAG_INHERITED_ENV, inherited_env),
     "Variables that a client passes on unasked; `env` wins over them", .traits = FIELD_HIDDEN | FIELD_NO_FLAG},
    {NULL},
};

const struct field_table JOB_FIELDS = {ROWS};

struct job_settings job_settings_default(void)
{
    struct job_settings settings = {0};
    fields_init(&JOB_FIELDS, JOB_SETTINGS, &settings);
    return settings;
}

struct service_settings service_settings_default(void)
{
    struct service_settings settings = {0};
    fields_init(&JOB_FIELDS, JOB_SERVICE_SETTINGS, &settings);
    return settings;
}
