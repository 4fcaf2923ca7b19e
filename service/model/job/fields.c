/* The fields of a job. docs/architecture.md says how to add one. */
#include <signal.h>

#include "base/units.h"
#include "service/model/job/details.h"
#include "service/model/job/service.h"

enum { NAME_BYTES_MAX = 1024, LABELS_MAX = 32, PATH_BYTES_MAX = 4095, GRACE_MAX_MS = 3600000, CHECKS_MAX = 1000000 };
enum { MOUNTS_MAX = 64 };
enum { OUTCOMES_MAX = 256 };
enum { NOTIFY_MAX = 16 };

const char *const JOB_KIND_NAMES[] = {"batch", "service", NULL};
const char *const JOB_INPUT_NAMES[] = {"none", "pipe", "terminal", NULL};
const char *const TIER_NAMES[] = {"preemptible", "production", NULL};
static const char *const OUTPUT_MODE_NAMES[] = {"append", "truncate", NULL};

/* Each of the three numbers its own tags, and a command takes two. The records that hold them use some themselves:
 * below 9 and from 21 to 31 beside a SETTING, 0 beside a DETAIL, and from 5 to 15 beside a SERVICE. */
#define SETTING(tag, member) FIELD_AT(JOB_SETTINGS, tag, struct job_settings, member)
#define DETAIL(tag, member) FIELD_AT(JOB_DETAILS, tag, struct job_details, member)
#define SERVICE(tag, member) FIELD_AT(JOB_SERVICE_SETTINGS, tag, struct service_settings, member)

FIELD_PART(struct job_settings);
FIELD_PART(struct job_details);
FIELD_PART(struct service_settings);

static const struct field ROWS[] = {
    {"name", FIELD_TEXT, DETAIL(JOB_TAG_NAME, name), "The job's name (default: from its command)",
     .most = NAME_BYTES_MAX},
    {"labels", FIELD_LABELS, DETAIL(JOB_TAG_LABEL, labels), "Labels to find the job by", .most = LABELS_MAX,
     .flag = "label", .letter = 'l'},
    {"command", FIELD_COMMAND, DETAIL(JOB_TAG_COMMAND_TEXT, command),
     "What each task runs; required, unless an image has its own",
     .traits = FIELD_NULLABLE | FIELD_CHANGES_IN_SERVICE | FIELD_NO_FLAG},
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
    {"time_limit", FIELD_DURATION, SETTING(14, time_limit_ms), "For each attempt, such as 90m or 1-12:00:00",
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
    {"start_at", .traits = FIELD_CHANGES},
    {"env", FIELD_VARIABLES, DETAIL(5, env), "Variables for each task",
     .traits = FIELD_PRIVATE | FIELD_CHANGES_IN_SERVICE, .letter = 'e'},
    {"cwd", FIELD_PATH, DETAIL(6, cwd), "Where tasks start", .least = 1, .most = PATH_BYTES_MAX,
     .traits = FIELD_NULLABLE | FIELD_PRIVATE},
    {"output", FIELD_TEXT, DETAIL(7, output),
     "Append output to this file; %j is the job, %a the index, %x the name and %N the node", .least = 1,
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
    {"health.start_period", FIELD_DURATION, SERVICE(16, health_start_period_ms),
     "Count no failure for so long after the start, until a check has passed", .most = UNITS_DURATION_MAX_MS,
     .needs = CAPABILITY_BIT(CAPABILITY_HEALTH_START_PERIOD)},

    {"inherited_env", FIELD_VARIABLES, DETAIL(JOB_TAG_INHERITED_ENV, inherited_env),
     "Variables that a client passes on unasked; `env` wins over them", .traits = FIELD_HIDDEN | FIELD_NO_FLAG},
    {"image", FIELD_TEXT, DETAIL(JOB_TAG_IMAGE, image), "Run each task in this OCI image",
     .traits = FIELD_NULLABLE | FIELD_CHANGES_IN_SERVICE, .needs = CAPABILITY_BIT(CAPABILITY_IMAGES),
     .value = "NAME[:TAG|@DIGEST]"},
    {"mounts", FIELD_TEXTS, DETAIL(13, mounts), "Folders of the node to show in the image, each as SRC[:DST][:ro]",
     .most = MOUNTS_MAX, .traits = FIELD_PRIVATE, .flag = "mount", .value = "SRC[:DST][:ro]"},
    {"args", FIELD_TEXTS, DETAIL(14, args), "Arguments for the script or the command",
     .traits = FIELD_PRIVATE | FIELD_CHANGES_IN_SERVICE, .needs = CAPABILITY_BIT(CAPABILITY_ARGS)},

    /* These need no capability, as the client gives them to every job. */
    {"umask", FIELD_TEXT, DETAIL(15, umask), "The umask of each task, such as 027", .traits = FIELD_NULLABLE,
     .value = "MASK"},
    {"ulimits", FIELD_GROUP, JOB_DETAILS, .schema = "Ulimits"},
    {"ulimits.open_files", FIELD_INTEGER, DETAIL(16, limits.open_files), "The soft limit on open files", .least = 1,
     .most = INT32_MAX, .traits = FIELD_NULLABLE, .flag = "ulimit-open-files"},
    {"ulimits.locked_memory", FIELD_BYTE_LIMIT, DETAIL(17, limits.locked_memory_bytes),
     "The soft limit on locked memory, or unlimited", .initial = UNSET, .flag = "ulimit-locked-memory"},
    {"ulimits.stack", FIELD_BYTE_LIMIT, DETAIL(18, limits.stack_bytes), "The soft limit on the stack, or unlimited",
     .initial = UNSET, .flag = "ulimit-stack"},
    {"ulimits.core", FIELD_BYTE_LIMIT, DETAIL(19, limits.core_bytes), "The soft limit on a core dump, or unlimited",
     .initial = UNSET, .flag = "ulimit-core"},
    {"stdin", FIELD_CHOICE, DETAIL(20, input), "Task 0 waits for a client to attach, and reads this from it",
     .choices = JOB_INPUT_NAMES, .traits = FIELD_NO_FLAG, .needs = CAPABILITY_BIT(CAPABILITY_STREAMS)},
    {"indices", FIELD_TEXT, DETAIL(JOB_TAG_INDICES, indices),
     "In place of count: the tasks' indices, such as 1-125,200,300-400:10", .least = 1, .most = INDICES_TEXT_BYTES_MAX,
     .traits = FIELD_NULLABLE, .value = "RANGES"},
    {"requeue_on", FIELD_OUTCOMES, DETAIL(JOB_TAG_REQUEUE_ON, requeue_on),
     "Start a task again, without using a retry, at its time limit or on these exit codes", .most = OUTCOMES_MAX},
    {"warn", FIELD_GROUP, JOB_DETAILS, .schema = "Warning"},
    {"warn.signal", FIELD_SIGNAL, DETAIL(26, warn.signal), "What a task's first process gets before its time limit",
     .traits = FIELD_REQUIRED | FIELD_NULLABLE | FIELD_NO_FLAG, .needs = CAPABILITY_BIT(CAPABILITY_WARN)},
    {"warn.before", FIELD_DURATION, DETAIL(27, warn.before_ms), "How long before", .least = 1,
     .most = UNITS_DURATION_MAX_MS, .traits = FIELD_REQUIRED | FIELD_NULLABLE | FIELD_NO_FLAG},
    {"upload", FIELD_TEXT, DETAIL(JOB_TAG_UPLOAD, upload),
     "The digest of an upload, of which each task starts in a copy",
     .traits = FIELD_NULLABLE | FIELD_PRIVATE | FIELD_NO_FLAG, .needs = CAPABILITY_BIT(CAPABILITY_UPLOADS)},
    {"notify", FIELD_NOTIFY, DETAIL(JOB_TAG_NOTIFY, notify),
     "Tell a hook of the job's end, failure, success or start; mail goes to the address", .most = NOTIFY_MAX,
     .traits = FIELD_PRIVATE},
    {"ends_with_first", FIELD_BOOL, SETTING(40, ends_with_first),
     "In a gang: when task 0 succeeds, stop the rest and succeed"},
    {"mpi", FIELD_BOOL, DETAIL(40, mpi),
     "Run the command once, in task 0 of a gang; its mpirun finds the other members",
     .needs = CAPABILITY_BIT(CAPABILITY_MPI)},
    {"warn.steps", FIELD_BOOL, DETAIL(50, warn.steps), "Warn the processes of its steps instead",
     .traits = FIELD_NULLABLE | FIELD_NO_FLAG, .needs = CAPABILITY_BIT(CAPABILITY_STEPS)},
    {"credential", FIELD_BOOL, SETTING(41, credential), "Give each task a token for its user's jobs, as BERTH_TOKEN",
     .needs = CAPABILITY_BIT(CAPABILITY_CREDENTIAL)},
    {"singleton", FIELD_BOOL, SETTING(42, singleton), "Wait until the user's earlier jobs of this name have ended"},
    {"after_any", FIELD_BOOL, SETTING(43, after_any), "One of the dependencies is enough"},
    {"error_output", FIELD_TEXT, DETAIL(41, error_output), "A file for stderr alone, with the patterns of output",
     .least = 1, .most = PATH_BYTES_MAX, .traits = FIELD_NULLABLE, .needs = CAPABILITY_BIT(CAPABILITY_FILES),
     .value = "FILE"},
    {"input", FIELD_TEXT, DETAIL(42, input_file), "A file for stdin, with the patterns of output", .least = 1,
     .most = PATH_BYTES_MAX, .traits = FIELD_NULLABLE, .needs = CAPABILITY_BIT(CAPABILITY_FILES), .value = "FILE"},
    {"output_mode", FIELD_CHOICE, DETAIL(43, output_mode), "What to do to a file of output that exists",
     .choices = OUTPUT_MODE_NAMES, .needs = CAPABILITY_BIT(CAPABILITY_FILES), .value = "MODE"},
    {"whole", FIELD_TEXTS, DETAIL(44, whole), "Each task takes all of these that its node has: cpu, memory or gpu",
     .most = RESOURCE_FIRST_CUSTOM, .value = "RESOURCE,..."},
    {NULL},
};

const struct field_table JOB_FIELDS = {ROWS, FIELD_INDEXES};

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
