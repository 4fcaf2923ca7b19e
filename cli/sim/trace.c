#include "cli/sim/trace.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LINE_MAX_BYTES = 65536, INFLATED_JOBS_MAX = 10000000 };

const char *const TRACE_FLAW_NAMES[] = {"never_ran", "no_size", "no_submit_time", NULL};

struct trace trace_create(void)
{
    return (struct trace){.jobs = g_array_new(FALSE, FALSE, sizeof(struct trace_job)),
                          .nodes = g_array_new(FALSE, FALSE, sizeof(struct trace_node)),
                          .texts = g_string_chunk_new(4096)};
}

void trace_release(struct trace *trace)
{
    g_array_unref(trace->jobs);
    g_array_unref(trace->nodes);
    g_string_chunk_free(trace->texts);
}

const char *trace_keep(struct trace *trace, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(trace->texts, valid);
}

bool trace_each_line(struct bytes text, trace_line_taker *take, void *context, struct error *error)
{
    if (memchr(text.data, '\0', text.length))
        return error_invalid(error, NULL, "it is not plain text: unpack it if it is compressed, or save it as UTF-8");
    const char *next = text.data, *end = text.data + text.length;
    if (text.length >= 3 && memcmp(next, "\xef\xbb\xbf", 3) == 0)
        next += 3;
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t number = 1; next < end; number++) {
        size_t length = 0;
        while (next + length < end && next[length] != '\n' && next[length] != '\r')
            length++;
        if (length > LINE_MAX_BYTES)
            return error_invalid(error, NULL, "line %zu is longer than %d bytes; is this a trace?", number,
                                 LINE_MAX_BYTES);
        g_strstrip(g_string_append_len(g_string_truncate(line, 0), next, (gssize)length)->str);
        if (line->str[0] && !take(context, line->str, error))
            return error_invalid(error, NULL, "line %zu: %s", number, error->message);
        next += length;
        next += end - next >= 2 && next[0] == '\r' && next[1] == '\n' ? 2 : next < end;
    }
    return true;
}

bool trace_number(const char *text, const char *what, double most, double *number, struct error *error)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(*number))
        return error_invalid(error, NULL, "%s is \"%.40s\", which is not a plain number", what, text);
    return fabs(*number) <= most ||
           error_invalid(error, NULL, "%s is %.40s, and can be at most %.0f", what, text, most);
}

bool trace_check_jobs(const struct trace *trace, struct error *error)
{
    if (trace->jobs->len > 0)
        return true;
    g_autoptr(GString) causes = g_string_new(NULL);
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (trace->unusable[flaw] > 0)
            g_string_append_printf(causes, " %s=%" PRIu64, TRACE_FLAW_NAMES[flaw], trace->unusable[flaw]);
    return causes->len ? error_invalid(error, NULL, "every job is left out:%s", causes->str)
                       : error_invalid(error, NULL, "it has no job");
}

bool trace_inflate(struct trace *trace, int64_t percent, uint32_t seed, struct error *error)
{
    int64_t target = 0, demand = 0;
    for (guint at = 0; at < trace->nodes->len; at++)
        target += g_array_index(trace->nodes, struct trace_node, at).gpus * 10 * percent;
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    GArray *jobs = trace->jobs;
    for (guint at = 0; at < jobs->len; at++) {
        struct trace_job *here = &g_array_index(jobs, struct trace_job, at), job = *here;
        struct trace_job *there = &g_array_index(jobs, struct trace_job, g_rand_int_range(chance, 0, (gint32)at + 1));
        *here = *there;
        *there = job;
        demand += job.gpu_milli;
    }
    if (target == 0 || demand == 0)
        return error_invalid(error, NULL, "filling is measured in GPUs, and the %s none",
                             target ? "pods ask for" : "nodes have");

    for (gint32 originals = (gint32)jobs->len; demand <= target && jobs->len < INFLATED_JOBS_MAX;) {
        struct trace_job copy = g_array_index(jobs, struct trace_job, g_rand_int_range(chance, 0, originals));
        g_array_append_val(jobs, copy);
        demand += copy.gpu_milli;
    }
    for (; demand > target; g_array_set_size(jobs, jobs->len - 1))
        demand -= g_array_index(jobs, struct trace_job, jobs->len - 1).gpu_milli;
    return true;
}
