#include "cli/commands/jobs/job_request.h"

#include "cli/flags/body.h"
#include "cli/flags/input.h"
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

/* `berth submit` prints the ids of several jobs one to a line. */
static cJSON *encode_after(const char *text, struct error *error)
{
    cJSON *list = cJSON_CreateArray();
    g_auto(GStrv) jobs = g_strsplit_set(text, ",\n", -1);
    for (char **job = jobs; *job; job++) {
        g_auto(GStrv) parts = g_strsplit(g_strstrip(*job), ":", 2);
        cJSON *after = encode_object_of("job", cJSON_CreateString(parts[0] ? parts[0] : ""));
        if (parts[0] && parts[1])
            cJSON_AddStringToObject(after, "on", parts[1]);
        cJSON_AddItemToArray(list, after);
    }
    if (list->child)
        return list;
    cJSON_Delete(list);
    flag_misuse(error, "the job's id is empty: did its submission fail?");
    return NULL;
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
        {"after", "JOB[:ON]", "Wait for a job's success, or for its :failure or :end", "after", encode_after,
         .repeats = true},
        {"cwd", "DIR", "Where tasks start, or none for a fresh directory (default: here)"},
        {"clean-env", NULL, "Do not pass on your environment"},
        {0},
    },
    {&JOB_FIELDS},
};

cJSON *job_request_words(char *const *words, struct error *error)
{
    for (char *const *word = words; *word; word++) {
        if (!g_utf8_validate(*word, -1, NULL)) {
            error_invalid(error, NULL, "the command's word \"%s\" is not UTF-8", *word);
            return NULL;
        }
    }
    return cJSON_CreateStringArray((const char *const *)words, (int)g_strv_length((char **)words));
}

static cJSON *caller_environment(void)
{
    cJSON *variables = cJSON_CreateObject();
    for (char **entry = environ; *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        g_autofree char *name = g_strndup(*entry, length);
        if (length == 0 || !(*entry)[length] || g_str_has_prefix(name, "BERTH_") || json_get(variables, name))
            continue;
        if (g_utf8_validate(*entry, -1, NULL))
            cJSON_AddStringToObject(variables, name, *entry + length + 1);
        else
            terminal_note("berth: the variable %s is left out, as it is not UTF-8", name);
    }
    return variables;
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

/* Takes `command`. */
static cJSON *make_job(const struct invocation *invocation, cJSON *command, const char *name, struct error *error)
{
    g_autoptr(cJSON) job = encode_object_of("command", command);
    if (name && g_utf8_validate(name, -1, NULL))
        cJSON_AddStringToObject(job, "name", name);
    if (!invocation_switch(invocation, "clean-env"))
        cJSON_AddItemToObject(job, "inherited_env", caller_environment());
    bool placed = invocation_text(invocation, "cwd") || set_directory(job, ".", error);
    return placed && add_flags(invocation, job, error) ? g_steal_pointer(&job) : NULL;
}

cJSON *job_request_of_command(const struct invocation *invocation, char *const *words, struct error *error)
{
    cJSON *command = job_request_words(words, error);
    return command ? make_job(invocation, command, NULL, error) : NULL;
}

/* The first line shows how the file ends its lines; a script of Unix lines keeps any CR that it holds. */
static cJSON *job_of_script(const struct invocation *invocation, const char *path, const char *text,
                            struct error *error)
{
    g_autoptr(GString) script = g_string_new(text);
    const char *line_end = text + strcspn(text, "\r\n");
    if (line_end[0] == '\r')
        g_string_replace(script, line_end[1] == '\n' ? "\r\n" : "\r", "\n", 0);
    if (strstr(script->str, "\n#SBATCH"))
        terminal_note("berth: the #SBATCH lines of %s are only comments here: give their settings as flags",
                      input_name(path));
    g_autofree char *name = g_str_equal(path, "-") ? NULL : g_path_get_basename(path);
    return make_job(invocation, cJSON_CreateString(script->str), name, error);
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

static cJSON *job_of_file(const struct invocation *invocation, const char *path, struct error *error)
{
    g_autofree char *text = input_read(path, error);
    if (!text) {
        g_autofree char *program = g_find_program_in_path(path);
        if (program)
            error_invalid(error, NULL, "%s is a program, not a script or a job file: put -- before a command", path);
        return NULL;
    }
    const char *start = text + strspn(text, " \t\r\n");
    if (g_str_has_prefix(start, "#!"))
        return job_of_script(invocation, path, start, error);
    if (start[0] == '{' || start[0] == '[')
        return jobs_of_json(invocation, path, text, error);
    error_invalid(error, NULL, "%s is %s: a script starts with a line such as #!/bin/sh, and a JSON job with { or [",
                  input_name(path), start[0] ? "neither a script nor a job" : "empty");
    return NULL;
}

cJSON *job_request_of_operands(const struct invocation *invocation, int skipped, struct error *error)
{
    char *const *words = invocation->operands + skipped;
    if (invocation->dashes_at >= 0 && invocation->dashes_at <= skipped)
        return job_request_of_command(invocation, words, error);
    if (!words[1])
        return job_of_file(invocation, words[0], error);
    flag_misuse(error, "a file takes no arguments; to run a command put -- before it, as in: -- %s %s", words[0],
                words[1]);
    return NULL;
}
