/* The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a line, of which -1 is unknown.
 *
 * A job that was checkpointed or swapped out has a line for each part of its run, beside a summary line with the same
 * job number. The summary stands for the job. Where a log has none, the parts are added up. */
#include <math.h>
#include <string.h>

#include "cli/sim/trace.h"

enum { JOB, SUBMIT, RUN = 3, CPUS_GIVEN, CPUS_ASKED = 7, TIME_ASKED, STATUS = 10, USER, FIELD_COUNT = 18 };

/* 2 is a part that will be continued, 3 the last part of a job that completed, and 4 the last of one that failed. */
enum { PART_STATUS_LEAST = 2, PART_STATUS_MOST = 4 };

static const struct swf_field {
    int at;
    const char *what;
    double most;
} NUMBERS[] = {
    {JOB, "the job's number", 1e18},
    {SUBMIT, "the submit time", TRACE_SECONDS_MAX},
    {RUN, "the run time", TRACE_SECONDS_MAX},
    {CPUS_GIVEN, "the number of processors given", 1e9},
    {CPUS_ASKED, "the number of processors asked for", 1e9},
    {TIME_ASKED, "the time asked for", TRACE_SECONDS_MAX},
};

/* A job as the log has it. Times are in seconds. */
struct swf_row {
    const char *name, *user;
    double number, submit, run, cpus, limit;
    bool is_part, has_summary;
};

struct swf_reader {
    struct trace *trace;
    GArray *rows;
    GHashTable *parts; /* from a job's number to the index of the one row that holds all of its parts */
    int width;         /* the first job's count of fields, as some tools add their own; 0 before it */
    bool has_names;    /* a row of column names has been skipped */
};

static struct swf_row *find_parts(const struct swf_reader *reader, double number)
{
    gpointer index;
    if (!g_hash_table_lookup_extended(reader->parts, &number, NULL, &index))
        return NULL;
    return &g_array_index(reader->rows, struct swf_row, GPOINTER_TO_UINT(index));
}

/* Often only the first part has a submit time. */
static void add_part(struct swf_row *parts, const struct swf_row *part)
{
    if (part->submit >= 0 && (parts->submit < 0 || part->submit < parts->submit))
        parts->submit = part->submit;
    parts->run = fmin(fmax(parts->run, 0) + fmax(part->run, 0), TRACE_SECONDS_MAX);
    parts->cpus = fmax(parts->cpus, part->cpus);
    parts->limit = fmax(parts->limit, part->limit);
}

static void add_row(struct swf_reader *reader, char **words, const double *numbers)
{
    double status = g_ascii_strtod(words[STATUS], NULL);
    struct swf_row row = {
        .name = g_string_chunk_insert(reader->trace->texts, words[JOB]),
        .user = trace_keep(reader->trace, strcmp(words[USER], "-1") == 0 ? "unknown" : words[USER]),
        .number = numbers[JOB],
        .submit = numbers[SUBMIT],
        .run = numbers[RUN],
        .cpus = numbers[CPUS_ASKED] > 0 ? numbers[CPUS_ASKED] : numbers[CPUS_GIVEN],
        .limit = numbers[TIME_ASKED],
        .is_part = status >= PART_STATUS_LEAST && status <= PART_STATUS_MOST,
    };
    struct swf_row *parts = row.is_part ? find_parts(reader, row.number) : NULL;
    if (parts) {
        add_part(parts, &row);
        return;
    }
    if (row.is_part)
        g_hash_table_insert(reader->parts, g_memdup2(&row.number, sizeof row.number),
                            GUINT_TO_POINTER(reader->rows->len));
    g_array_append_val(reader->rows, row);
}

static bool has_a_number(char **words, int count)
{
    for (int at = 0; at < count; at++) {
        char *end;
        g_ascii_strtod(words[at], &end);
        if (*end == '\0')
            return true;
    }
    return false;
}

/* A row of names comes first, and again wherever two logs were joined. Other text is refused, so that a file of another
 * format does not pass for an empty log. */
static bool names_columns(const struct swf_reader *reader, char **words, int count)
{
    bool is_first = !reader->width && !reader->has_names;
    return (is_first || count >= FIELD_COUNT) && !has_a_number(words, MIN(count, FIELD_COUNT));
}

static bool take_line(void *context, char *line, struct error *error)
{
    struct swf_reader *reader = context;
    if (line[0] == ';')
        return true;
    char *words[FIELD_COUNT], *rest;
    int count = 0;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest), count++)
        if (count < FIELD_COUNT)
            words[count] = word;
    if (names_columns(reader, words, count)) {
        reader->has_names = true;
        return true;
    }
    if (count < FIELD_COUNT)
        return error_invalid(error, NULL,
                             "a job has %d fields, separated by spaces, and this has %d; comments start with ;",
                             FIELD_COUNT, count);
    if (reader->width && count != reader->width)
        return error_invalid(error, NULL, "this job has %d fields, and the first has %d", count, reader->width);
    reader->width = count;
    double numbers[FIELD_COUNT];
    for (const struct swf_field *field = NUMBERS; field < NUMBERS + G_N_ELEMENTS(NUMBERS); field++)
        if (!trace_number(words[field->at], field->what, field->most, &numbers[field->at], error))
            return false;
    add_row(reader, words, numbers);
    return true;
}

static void add_job(struct trace *trace, const struct swf_row *row)
{
    if (row->run <= 0 || row->cpus < 0.001 || row->submit < 0) {
        trace->unusable[row->run <= 0 ? FLAW_NEVER_RAN : row->cpus < 0.001 ? FLAW_NO_SIZE : FLAW_NO_SUBMIT_TIME]++;
        return;
    }
    struct trace_job job = {
        .name = row->name,
        .user = row->user,
        .submit_ms = llround(row->submit * 1000),
        .limit_ms = row->limit > 0 ? llround(row->limit * 1000) : INT64_MAX,
        .cpu_milli = llround(row->cpus * 1000),
    };
    job.run_ms = MIN(llround(row->run * 1000), job.limit_ms);
    g_array_append_val(trace->jobs, job);
}

/* A summary may come before its parts or after them, so no job is added until all of the log is read. */
static void add_jobs(const struct swf_reader *reader)
{
    for (guint at = 0; at < reader->rows->len; at++) {
        const struct swf_row *row = &g_array_index(reader->rows, struct swf_row, at);
        struct swf_row *parts = row->is_part ? NULL : find_parts(reader, row->number);
        if (parts)
            parts->has_summary = true;
    }
    for (guint at = 0; at < reader->rows->len; at++) {
        const struct swf_row *row = &g_array_index(reader->rows, struct swf_row, at);
        if (!row->has_summary)
            add_job(reader->trace, row);
    }
}

bool trace_read_swf(struct trace *trace, struct bytes text, struct error *error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct swf_row));
    g_autoptr(GHashTable) parts = g_hash_table_new_full(g_double_hash, g_double_equal, g_free, NULL);
    struct swf_reader reader = {trace, rows, parts};
    if (!trace_each_line(text, take_line, &reader, error))
        return false;
    add_jobs(&reader);
    return true;
}
