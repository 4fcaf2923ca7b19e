#include "cli/slurm/batch/batch.h"

#include "cli/flags/encode.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/batch/script.h"
#include "cli/slurm/job/request.h"

#include <string.h>

enum { WIDTH_MAX = 10 };

/* What Slurm's letter stands for in a script's files, as Berth's pattern or as plain text. NULL if it is no pattern. */
static char *translate_letter(char letter, int width, bool is_array)
{
    switch (letter) {
    case 'j':
    case 'J':
        return g_strdup_printf("%%%.0dt", width);
    case 'A':
        return g_strdup_printf("%%%.0dn", width);
    case 'a':
        return is_array ? g_strdup_printf("%%%.0da", width) : g_strdup("4294967294");
    case 'n':
    case 't':
        return g_strdup_printf("%0*d", width, 0);
    case 's':
        return g_strdup("batch");
    default:
        return letter && strchr("xuN%", letter) ? g_strdup_printf("%%%c", letter) : NULL;
    }
}

/* A backslash anywhere turns all patterns off. */
static void add_file(cJSON *job, const char *field, const char *pattern)
{
    if (!pattern || !*pattern)
        return;
    g_autoptr(GString) path = g_string_new(NULL);
    bool is_plain = strchr(pattern, '\\');
    for (const char *at = g_str_equal(pattern, "none") ? "/dev/null" : pattern; *at; at++) {
        size_t digits = *at == '%' ? strspn(at + 1, "0123456789") : 0;
        int width = digits ? (int)MIN(g_ascii_strtoull(at + 1, NULL, 10), WIDTH_MAX) : 0;
        g_autofree char *text =
            *at == '%' && !is_plain ? translate_letter(at[digits + 1], width, json_get(job, "indices")) : NULL;
        if (text) {
            g_string_append(path, text);
            at += digits + 1;
        } else if (*at == '%') {
            g_string_append(path, "%%");
        } else if (*at != '\\') {
            g_string_append_c(path, *at);
        }
    }
    cJSON_AddStringToObject(job, field, path->str);
}

static void add_files(cJSON *job, const struct options *options)
{
    const char *output = options_text(options, "output"), *errors = options_text(options, "error");
    const char *mode = options_text(options, "open-mode");
    if (!output || !*output)
        output = json_get(job, "indices") ? "slurm-%A_%a.out" : "slurm-%j.out";
    add_file(job, "output", output);
    add_file(job, "error_output", g_strcmp0(errors, output) == 0 ? NULL : errors);
    add_file(job, "input", options_text(options, "input"));
    cJSON_AddStringToObject(job, "output_mode", mode && g_ascii_tolower(*mode) == 'a' ? "append" : "truncate");
}

cJSON *batch_job(const struct options *options, const char *script, const char *path, const char *name,
                 struct invocation *remote, struct error *error)
{
    cJSON *job = request_of_options(options, "sbatch", remote, error);
    if (!job)
        return NULL;
    g_autofree char *command = g_strconcat(SCRIPT_HEAD, script, NULL), *valid_name = g_utf8_make_valid(name, -1);
    cJSON_AddStringToObject(job, "command", command);
    if (!json_get(job, "name"))
        cJSON_AddStringToObject(job, "name", valid_name);
    g_autofree char *whole_path = path ? g_canonicalize_filename(path, allocation_of(job).submit_dir) : NULL;
    if (whole_path && g_utf8_validate(whole_path, -1, NULL))
        encode_merge(job, "env", encode_object_of(ALLOCATION_SCRIPT_PATH, cJSON_CreateString(whole_path)), false);
    const struct given *yes = options_find(options, "requeue"), *no = options_find(options, "no-requeue");
    if (no && (!yes || yes < no))
        cJSON_AddFalseToObject(job, "requeue");
    add_files(job, options);
    return job;
}
