#include "protocol/task_spec.h"

#include "base/text.h"
#include "base/units.h"

#include <signal.h>
#include <string.h>

enum { ATTEMPT_ID_MAX = 200, HEALTH_INTERVAL_MIN_MS = 10 };

#define AT(member) PROTOCOL_AT(struct task_spec, member)
#define IF_CHANGES_ACCOUNT .presence_offset = offsetof(struct task_spec, changes_account)
#define IF_GIVEN .absent = TASK_SPEC_NOT_GIVEN, .absence = PROTOCOL_LEFT_OUT
#define SOFT_LIMIT(limit) \
    PROTOCOL_INTEGER, AT(soft_limits[limit]), .least = TASK_SPEC_NOT_GIVEN, .most = INT64_MAX, IF_GIVEN

/* The highest tag so far is 50. */
const struct protocol_field TASK_SPEC_FIELDS[] = {
    {"id", 1, PROTOCOL_TEXT, AT(attempt)},
    {"task", 0, PROTOCOL_TEXT, AT(task)},
    {"job", 0, PROTOCOL_TEXT, AT(job)},
    {"index", 0, PROTOCOL_INTEGER, AT(task_index), .most = UINT32_MAX},
    {"attempt", 0, PROTOCOL_INTEGER, AT(attempt_number), .most = UINT32_MAX},
    {"user", 0, PROTOCOL_TEXT, AT(user)},
    {NULL, 2, PROTOCOL_TEXT, AT(refusal)},
    {NULL, 20, PROTOCOL_BOOL, AT(is_jobs_fault)},
    {NULL, 21, PROTOCOL_BOOL, AT(meets_outage)},
    {"command", 3, PROTOCOL_TEXTS, AT(command)},
    {"script", 4, PROTOCOL_TEXT, AT(script)},
    {"args", 29, PROTOCOL_TEXTS, AT(args), .absence = PROTOCOL_LEFT_OUT},
    {"env", 5, PROTOCOL_VARIABLES, AT(environment)},
    {"inherits_runtime_dir", 30, PROTOCOL_BOOL, AT(inherits_runtime_dir), .absence = PROTOCOL_LEFT_OUT},
    {"cwd", 6, PROTOCOL_TEXT, AT(cwd)},
    {"output", 7, PROTOCOL_TEXT, AT(output)},
    {"error_output", 46, PROTOCOL_TEXT, AT(error_output), .absence = PROTOCOL_LEFT_OUT},
    {"input", 47, PROTOCOL_TEXT, AT(input_file), .absence = PROTOCOL_LEFT_OUT},
    {"truncate", 48, PROTOCOL_BOOL, AT(truncates), .absence = PROTOCOL_LEFT_OUT},
    {"output_group", 49, PROTOCOL_TEXT, AT(output_group), .absence = PROTOCOL_LEFT_OUT},
    {"umask", 31, PROTOCOL_INTEGER, AT(umask), .least = TASK_SPEC_NOT_GIVEN, .most = 0777, IF_GIVEN},
    {"ulimit_open_files", 32, SOFT_LIMIT(TASK_LIMIT_OPEN_FILES)},
    {"ulimit_locked_memory", 33, SOFT_LIMIT(TASK_LIMIT_LOCKED_MEMORY)},
    {"ulimit_stack", 34, SOFT_LIMIT(TASK_LIMIT_STACK)},
    {"ulimit_core", 35, SOFT_LIMIT(TASK_LIMIT_CORE)},
    {NULL, 8, PROTOCOL_INTEGER, AT(uid), .most = UINT32_MAX, IF_CHANGES_ACCOUNT},
    {NULL, 9, PROTOCOL_INTEGER, AT(gid), .most = UINT32_MAX, IF_CHANGES_ACCOUNT},
    {NULL, 10, PROTOCOL_GROUPS, AT(groups)},
    {"resources", 0, PROTOCOL_PRINTED, AT(resources_json)},
    {"cpu", 11, PROTOCOL_THOUSANDTHS, AT(cpu_millicores), .most = INT64_MAX, .within = "resources"},
    {"memory", 12, PROTOCOL_INTEGER, AT(memory_bytes), .most = INT64_MAX, .within = "resources"},
    {"gpus", 43, PROTOCOL_BITS, AT(gpus)},
    {"time_limit", 13, PROTOCOL_THOUSANDTHS, AT(time_limit_ms), .most = UNITS_DURATION_MAX_MS,
     .absence = PROTOCOL_AS_NULL},
    {NULL, 14, PROTOCOL_INTEGER, AT(log_cap_bytes), .most = INT64_MAX},
    {"kill_signal", 15, PROTOCOL_SIGNAL, AT(kill_signal), .least = 1, .most = NSIG - 1},
    {"kill_grace", 16, PROTOCOL_THOUSANDTHS, AT(kill_grace_ms), .most = UNITS_DURATION_MAX_MS},
    {"warn_signal", 38, PROTOCOL_SIGNAL, AT(warn_signal), .most = NSIG - 1, .absence = PROTOCOL_LEFT_OUT},
    {"warn_before", 39, PROTOCOL_THOUSANDTHS, AT(warn_before_ms), .most = UNITS_DURATION_MAX_MS,
     .absence = PROTOCOL_LEFT_OUT},
    {"warn_steps", 50, PROTOCOL_BOOL, AT(warns_steps), .absence = PROTOCOL_LEFT_OUT},
    {"command", 17, PROTOCOL_TEXTS, AT(health_command), .within = "health"},
    {"interval", 18, PROTOCOL_THOUSANDTHS, AT(health_interval_ms), .least = HEALTH_INTERVAL_MIN_MS,
     .most = UNITS_DURATION_MAX_MS, .within = "health"},
    {"failures", 19, PROTOCOL_INTEGER, AT(health_failures), .least = 1, .most = INT64_MAX, .within = "health"},
    {"start_period", 36, PROTOCOL_THOUSANDTHS, AT(health_start_period_ms), .most = UNITS_DURATION_MAX_MS,
     .absence = PROTOCOL_LEFT_OUT, .within = "health"},
    {"upload", 0, PROTOCOL_TEXT, AT(upload), .absence = PROTOCOL_LEFT_OUT},
    {NULL, 42, PROTOCOL_TEXT, AT(upload_path)},
    {"image", 0, PROTOCOL_TEXT, AT(image), .absence = PROTOCOL_LEFT_OUT},
    {"mounts", 22, PROTOCOL_TEXTS, AT(mounts), .absence = PROTOCOL_LEFT_OUT},
    {NULL, 23, PROTOCOL_TEXT, AT(image_root)},
    {NULL, 24, PROTOCOL_TEXT, AT(image_workdir)},
    {NULL, 25, PROTOCOL_TEXT, AT(account_name)},
    {NULL, 27, PROTOCOL_TEXT, AT(hostfile)},
    {"stdin", 37, PROTOCOL_TEXT, AT(input), .absence = PROTOCOL_LEFT_OUT},
    {NULL, 40, PROTOCOL_TEXTS, AT(denied_devices)},
    {NULL, 41, PROTOCOL_TEXTS, AT(node_mounts)},
    {"holds_room", 44, PROTOCOL_BOOL, AT(holds_room), .absence = PROTOCOL_LEFT_OUT},
    {"link", 45, PROTOCOL_TEXT, AT(link), .absence = PROTOCOL_LEFT_OUT},
    {"mpi_slots", 0, PROTOCOL_INTEGER, AT(mpi_slots), .most = INT32_MAX, .absence = PROTOCOL_LEFT_OUT},
    {"credential", 0, PROTOCOL_BOOL, AT(wants_credential), .absence = PROTOCOL_LEFT_OUT},
    {0},
};

struct task_spec *task_spec_new(void)
{
    struct task_spec *spec = g_new0(struct task_spec, 1);
    protocol_init(TASK_SPEC_FIELDS, spec);
    spec->kill_signal = SIGTERM;
    return spec;
}

void task_spec_free(struct task_spec *spec)
{
    if (!spec)
        return;
    protocol_clear(TASK_SPEC_FIELDS, spec);
    g_free(spec);
}

void task_spec_add_variable(struct task_spec *spec, const char *name, const char *value)
{
    if (!g_environ_getenv((char **)spec->environment->pdata, name))
        g_ptr_array_add(spec->environment, g_strconcat(name, "=", value, NULL));
}

bool task_spec_has_program(const struct task_spec *spec)
{
    return spec->script || spec->command->len > 0;
}

void task_spec_encode(const struct task_spec *spec, GString *out)
{
    for (const struct protocol_field *field = TASK_SPEC_FIELDS; field->type; field++)
        protocol_encode_field(field, spec, out);
}

struct task_spec *task_spec_decode(struct bytes bytes)
{
    struct task_spec *spec = task_spec_new();
    if (!protocol_decode(TASK_SPEC_FIELDS, bytes, spec) || !(spec->refusal || task_spec_has_program(spec)) ||
        !task_spec_is_attempt_id(spec->attempt))
        g_clear_pointer(&spec, task_spec_free);
    return spec;
}

bool task_spec_is_attempt_id(const char *text)
{
    return text && text[0] != '.' && strlen(text) <= ATTEMPT_ID_MAX && text_is_name(text, "-_.~");
}
