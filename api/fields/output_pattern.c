#include "api/fields/output_pattern.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

/* A file's name can have 255 bytes, and a job's name four times as many. */
enum { WIDTH_MAX = 20, TEXT_BYTES_MAX = 128 };

struct placeholder {
    char letter; /* 0 if it is none of ours */
    int width;
    const char *end;
};

static struct placeholder read_placeholder(const char *percent)
{
    const char *at = percent + 1;
    int width = 0;
    for (; g_ascii_isdigit(*at); at++)
        width = MIN(width * 10 + (*at - '0'), WIDTH_MAX + 1);
    bool is_known = *at && width <= WIDTH_MAX && (strchr("jAarxuNnt", *at) || (*at == '%' && at == percent + 1));
    return (struct placeholder){(char)(is_known ? *at : 0), width, *at ? g_utf8_next_char(at) : at};
}

bool output_pattern_check(const char *pattern, struct error *error)
{
    /* Missing folders are made, so this would leave one named "~", which is dangerous to remove. */
    if (g_str_has_prefix(pattern, "~/"))
        return error_invalid(error, NULL, "only a shell knows \"~\"; give the full path of the home directory");
    if (g_str_has_suffix(pattern, "/"))
        return error_invalid(error, NULL, "this names a folder; add the name of a file, such as %%j-%%a.out");
    for (const char *at = pattern; (at = strchr(at, '%'));) {
        struct placeholder placeholder = read_placeholder(at);
        if (!placeholder.letter)
            return error_invalid(error, NULL,
                                 "\"%.*s\" is not a pattern; there are %%j or %%A (job), %%a (index), %%r (attempt), "
                                 "%%n and %%t (the numbers of job and task), %%x "
                                 "(name), %%u (user), %%N (node) and %%%%, and %%3a pads a number to at most %d digits",
                                 (int)MIN(placeholder.end - at, WIDTH_MAX), at, WIDTH_MAX);
        at = placeholder.end;
    }
    return true;
}

/* A text that is empty, or all dots, could make its part of the path into "/" or "..". */
static void append_text(GString *path, const char *text)
{
    g_autofree char *cut = text_cut(text ? text : "", TEXT_BYTES_MAX);
    if (cut[strspn(cut, ".")] == '\0')
        g_string_append_c(path, '_');
    for (const char *at = cut; *at; at++)
        g_string_append_c(path, *at == '/' || g_ascii_iscntrl(*at) ? '_' : *at);
}

static void append_value(GString *path, struct placeholder placeholder, const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    char id[ID_TEXT_SIZE];
    switch (placeholder.letter) {
    case 'j':
    case 'A':
        g_string_append(path, id_format(job->id, id));
        break;
    case 'a':
        g_string_append_printf(path, "%0*u", placeholder.width, attempt->task->index);
        break;
    case 'r':
        g_string_append_printf(path, "%0*u", placeholder.width, attempt->number);
        break;
    case 'n':
        g_string_append_printf(path, "%0*" PRIu64, placeholder.width, job->number);
        break;
    case 't':
        g_string_append_printf(path, "%0*" PRIu64, placeholder.width, job_task_number(job, attempt->task->index));
        break;
    case 'x':
        append_text(path, job_public_name(job));
        break;
    case 'u':
        append_text(path, job->account->user);
        break;
    case 'N':
        append_text(path, attempt->node_name);
        break;
    default:
        g_string_append_c(path, '%');
    }
}

char *output_pattern_fill(const char *pattern, const struct attempt *attempt)
{
    GString *path = g_string_new(NULL);
    for (const char *at = pattern; *at;) {
        struct placeholder placeholder = *at == '%' ? read_placeholder(at) : (struct placeholder){0};
        if (placeholder.letter) {
            append_value(path, placeholder, attempt);
            at = placeholder.end;
        } else {
            g_string_append_c(path, *at++);
        }
    }
    return g_string_free(path, FALSE);
}

bool output_pattern_is_shared(const char *pattern, const struct job *job)
{
    for (const char *at = pattern; at && (at = strchr(at, '%'));) {
        struct placeholder placeholder = read_placeholder(at);
        if (placeholder.letter == 'a' || (placeholder.letter == 't' && job_is_sweep(job)))
            return false;
        at = placeholder.end;
    }
    return pattern != NULL;
}
