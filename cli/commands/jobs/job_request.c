#include "cli/commands/jobs/job_request.h"

#include "cli/caller.h"
#include "cli/flags/body.h"
#include "cli/flags/input.h"
#include "cli/flags/moment.h"
#include "cli/slurm/batch/directives.h"
#include "cli/slurm/batch/native.h"
#include "cli/text/terminal.h"
#include "service/model/job/job.h"

#include <string.h>
#include <unistd.h>

static cJSON *array_of(cJSON *item)
{
    cJSON *array = cJSON_CreateArray();
    cJSON_AddItemToArray(array, item);
    return array;
}

static cJSON *encode_constraint(const char *text, struct error *error)
{
    size_t length = strcspn(text, "!<=");
    const char *rest = text + length;
    const char *key = rest[0] == '=' ? "in" : g_str_has_prefix(rest, "!=") ? "not_in" : "limit";
    if (length == 0 || !rest[0] || (rest[0] != '=' && rest[1] != '=')) {
        flag_misuse(error, "\"%s\" is none of LABEL=A,B, LABEL!=A,B and LABEL<=N", text);
        return NULL;
    }
    const char *operand = rest + (rest[1] == '=' ? 2 : 1);
    cJSON *value = rest[0] == '<' ? encode_number(operand, error) : encode_list(operand, error);
    if (!value)
        return NULL;
    g_autofree char *label = g_strndup(text, length);
    cJSON *constraint = encode_object_of("label", cJSON_CreateString(label));
    cJSON_AddItemToObject(constraint, key, value);
    return array_of(constraint);
}

static cJSON *topology_constraint(const char *label, const char *rule)
{
    cJSON *constraint = encode_object_of("label", cJSON_CreateString(label));
    cJSON_AddTrueToObject(constraint, rule);
    return array_of(constraint);
}

static cJSON *encode_same(const char *text, G_GNUC_UNUSED struct error *error)
{
    return topology_constraint(text, "same");
}

static cJSON *encode_near(const char *text, G_GNUC_UNUSED struct error *error)
{
    return topology_constraint(text, "near");
}

/* `berth submit` prints the ids of several jobs one to a line. */
static cJSON *encode_after(const char *text, struct error *error)
{
    cJSON *list = cJSON_CreateArray();
    g_auto(GStrv) jobs = g_strsplit_set(text, ",\n", -1);
    for (char **job = jobs; *job; job++) {
        bool each = g_str_has_suffix(g_strstrip(*job), ":each");
        if (each)
            *strrchr(*job, ':') = '\0';
        char *delay = *job;
        g_auto(GStrv) parts = g_strsplit(strsep(&delay, "+"), ":", 2);
        cJSON *after = encode_object_of("job", cJSON_CreateString(parts[0] ? parts[0] : ""));
        if (parts[0] && parts[1])
            cJSON_AddStringToObject(after, "on", parts[1]);
        if (delay)
            cJSON_AddStringToObject(after, "delay", delay);
        if (each)
            cJSON_AddTrueToObject(after, "each");
        cJSON_AddItemToArray(list, after);
    }
    if (list->child)
        return list;
    cJSON_Delete(list);
    flag_misuse(error, "the job's id is empty: did its submission fail?");
    return NULL;
}

/* A SRC that is relative is so to the caller's directory. */
static cJSON *encode_mount(const char *text, G_GNUC_UNUSED struct error *error)
{
    size_t length = strcspn(text, ":");
    if (length == 0 || g_path_is_absolute(text))
        return array_of(cJSON_CreateString(text));
    g_autofree char *relative = g_strndup(text, length), *source = g_canonicalize_filename(relative, NULL);
    g_autofree char *mount = g_strconcat(source, text + length, NULL);
    return array_of(cJSON_CreateString(mount));
}

static cJSON *encode_warning(const char *text, struct error *error)
{
    g_auto(GStrv) parts = g_strsplit(text, "@", 2);
    if (!parts[0] || !parts[1]) {
        flag_misuse(error, "\"%s\" is not of the form SIGNAL@DURATION, such as USR1@90s", text);
        return NULL;
    }
    cJSON *before = encode_duration(parts[1], error);
    if (!before)
        return NULL;
    cJSON *warning = encode_object_of("signal", cJSON_CreateString(parts[0]));
    cJSON_AddItemToObject(warning, "before", before);
    return warning;
}

const struct flag_group job_request_flags = {
    "Job flags",
    (const struct flag[]){
        {"cpu", "CORES", "For each task, such as 4 or 0.5", "resources.cpu", .letter = 'c'},
        {"memory", "SIZE", "For each task, such as 8Gi; it is killed past that", "resources.memory", .letter = 'm'},
        {"disk", "SIZE", "For each task", "resources.disk"},
        {"gpu", "N", "For each task: whole devices, or a share of one such as 0.25", "resources.gpu", .letter = 'g'},
        {"resources", "NAME=AMOUNT,...", "Any resources, such as fpga=1", "resources", encode_resources,
         .repeats = true},
        {"queue", "QUEUE", "The queue to wait in", "queue", .from_environment = true},
        {"user", "NAME", "As an admin, submit for another user, without your environment", "user"},
        {"constraint", "RULE", "Nodes with LABEL=A,B or LABEL!=A,B, or at most N tasks to a value with 'LABEL<=N'",
         "constraints", encode_constraint, .repeats = true},
        {"same", "LABEL", "Keep all tasks on one value of the label, such as one rack", "constraints", encode_same,
         .repeats = true},
        {"near", "LABEL", "Use as few values of the label as are free now", "constraints", encode_near,
         .repeats = true},
        {"start-at", "TIME", "Start no task before then, such as +2h, 22:00 or '2030-01-31 22:00'", "start_at",
         encode_moment},
        {"after", "JOB[:ON][:each]",
         "Wait for a job's or a task's success, :failure, :no_success, :end or :start[+DELAY]; with :each, task by "
         "task",
         "after", encode_after, .repeats = true},
        {"warn", "SIGNAL@DURATION", "Signal a task's first process so long before its time limit, as in USR1@90s",
         "warn", encode_warning},
        {"cwd", "DIR", "Where tasks start, or none for a fresh directory (default: here)"},
        {"upload", "DIR", "Send this folder, less what git ignores, and start each task in a copy"},
        {"arg", "WORD", "An argument for the script or the command, like a word after FILE --", "args", encode_item,
         .repeats = true},
        {"image", "NAME[:TAG|@DIGEST]", "Run each task in this OCI image, or in none", "image", encode_word},
        {"mount", "SRC[:DST][:ro]", "Show a folder of the node in the image", "mounts", encode_mount, .repeats = true},
        {"clean-env", NULL, "Do not pass on your environment, as with an image"},
        {0},
    },
    {&JOB_FIELDS},
};

cJSON *job_request_words(char *const *words, struct error *error)
{
    for (char *const *word = words; *word; word++) {
        if (!g_utf8_validate(*word, -1, NULL)) {
            error_invalid(error, NULL, "the word \"%s\" is not UTF-8", *word);
            return NULL;
        }
    }
    return cJSON_CreateStringArray((const char *const *)words, (int)g_strv_length((char **)words));
}

/* `wanted` is relative to the caller's directory, or "none". */
static bool set_directory(cJSON *job, const char *wanted, struct error *error)
{
    cJSON_DeleteItemFromObjectCaseSensitive(job, "cwd");
    if (g_str_equal(wanted, "none"))
        return true;
    g_autofree char *here = g_path_is_absolute(wanted) ? g_strdup("/") : get_current_dir_name();
    if (!here)
        return error_system(error, "cannot tell the current directory; change to another, or give --cwd");
    g_autofree char *directory = g_canonicalize_filename(wanted, here);
    if (!g_utf8_validate(directory, -1, NULL))
        return error_invalid(error, NULL, "the directory's name is not UTF-8; give another with --cwd");
    cJSON_AddStringToObject(job, "cwd", directory);
    return true;
}

static bool add_flags(const struct invocation *invocation, cJSON *job, struct error *error)
{
    const char *directory = invocation_text(invocation, "cwd");
    return body_apply_flags(invocation, job, error) && (!directory || set_directory(job, directory, error));
}

static bool has_image(const struct invocation *invocation)
{
    const char *image = invocation_text(invocation, "image");
    return image && !g_str_equal(image, "none");
}

/* Takes `command`, which is NULL for the image's own. */
static cJSON *make_job(const struct invocation *invocation, cJSON *command, const char *name, struct error *error)
{
    g_autoptr(cJSON) job = command ? encode_object_of("command", command) : cJSON_CreateObject();
    if (name && g_utf8_validate(name, -1, NULL))
        cJSON_AddStringToObject(job, "name", name);
    if (!invocation_switch(invocation, "clean-env") && !has_image(invocation))
        cJSON_AddItemToObject(job, "inherited_env", caller_environment());
    caller_add_limits(job);
    bool placed = invocation_text(invocation, "cwd") || set_directory(job, ".", error);
    return placed && add_flags(invocation, job, error) ? g_steal_pointer(&job) : NULL;
}

cJSON *job_request_of_command(const struct invocation *invocation, char *const *words, struct error *error)
{
    if (!words[0] && has_image(invocation))
        return make_job(invocation, NULL, NULL, error);
    if (!words[0]) {
        flag_misuse(error, "berth %s needs -- COMMAND..., or an --image that has its own", invocation->command->name);
        return NULL;
    }
    cJSON *command = job_request_words(words, error);
    return command ? make_job(invocation, command, NULL, error) : NULL;
}

static cJSON *job_of_batch_script(struct invocation *invocation, const char *path, const char *script,
                                  struct error *error)
{
    g_autoptr(cJSON) job = native_job(invocation, path, script, error);
    if (!job || !add_flags(invocation, job, error))
        return NULL;
    if (invocation_switch(invocation, "clean-env") || has_image(invocation))
        cJSON_DeleteItemFromObjectCaseSensitive(job, "inherited_env");
    native_follow_flags(invocation, job);
    return g_steal_pointer(&job);
}

static cJSON *job_of_script(struct invocation *invocation, const char *path, const char *script, struct error *error)
{
    if (directives_exist(script))
        return job_of_batch_script(invocation, path, script, error);
    if (strstr(script, "\n#SBATCH"))
        terminal_note("berth: the #SBATCH lines of %s come after its first command, so they are only comments",
                      input_name(path));
    g_autofree char *name = g_str_equal(path, "-") ? NULL : g_path_get_basename(path);
    return make_job(invocation, cJSON_CreateString(script), name, error);
}

static cJSON *jobs_of_json(const struct invocation *invocation, const char *path, const char *text, struct error *error)
{
    g_autoptr(cJSON) jobs = json_parse(text, strlen(text), error);
    if (!jobs) {
        error_invalid(error, NULL, "%s: %s", input_name(path), error->message);
        return NULL;
    }
    for (cJSON *job = cJSON_IsArray(jobs) ? jobs->child : jobs; job; job = job->next)
        if (cJSON_IsObject(job) && !add_flags(invocation, job, error))
            return NULL;
    return g_steal_pointer(&jobs);
}

static cJSON *job_of_file(struct invocation *invocation, const char *path, struct error *error)
{
    g_autofree char *text = input_read(path, error);
    if (!text) {
        g_autofree char *program = g_find_program_in_path(path);
        if (program)
            error_invalid(error, NULL, "%s is a program, not a script or a job file: put -- before a command", path);
        return NULL;
    }
    g_autofree char *script = input_script(text);
    if (script)
        return job_of_script(invocation, path, script, error);
    const char *start = text + strspn(text, " \t\r\n");
    if (start[0] == '{' || start[0] == '[')
        return jobs_of_json(invocation, path, text, error);
    error_invalid(error, NULL, "%s is %s: a script starts with a line such as #!/bin/sh, and a JSON job with { or [",
                  input_name(path), start[0] ? "neither a script nor a job" : "empty");
    return NULL;
}

static bool add_arguments(cJSON *jobs, char *const *words, struct error *error)
{
    g_autoptr(cJSON) arguments = job_request_words(words, error);
    for (cJSON *job = cJSON_IsArray(jobs) ? jobs->child : jobs; job && arguments; job = job->next)
        if (cJSON_IsObject(job))
            encode_merge(job, "args", cJSON_Duplicate(arguments, true), true);
    return arguments != NULL;
}

cJSON *job_request_of_operands(struct invocation *invocation, int skipped, struct error *error)
{
    char *const *words = invocation->operands + skipped;
    if (!words[0] && !has_image(invocation)) {
        flag_misuse(error, "berth %s needs a FILE or -- COMMAND...", invocation->command->name);
        return NULL;
    }
    if (!words[0] || (invocation->dashes_at >= 0 && invocation->dashes_at <= skipped))
        return job_request_of_command(invocation, words, error);
    if (words[1] && invocation->dashes_at != skipped + 1) {
        flag_misuse(error, "put -- before a command, as in: -- %s %s; or before a script's arguments, as in: %s -- %s",
                    words[0], words[1], words[0], words[1]);
        return NULL;
    }
    g_autoptr(cJSON) jobs = job_of_file(invocation, words[0], error);
    return jobs && (!words[1] || add_arguments(jobs, words + 1, error)) ? g_steal_pointer(&jobs) : NULL;
}
