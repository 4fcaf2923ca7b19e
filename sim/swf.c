/* The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a line, of which -1 is unknown. */
#include <math.h>
#include <string.h>

#include "sim/trace.h"

enum { JOB, SUBMIT, RUN = 3, CPUS_GIVEN, CPUS_ASKED = 7, TIME_ASKED, USER = 11, FIELD_COUNT = 18 };

static const struct field {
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

struct reader {
    struct trace *trace;
    int width; /* the first job's count of fields, as some tools add their own; 0 before it */
};

static void add_job(struct trace *trace, char **words, const double *numbers)
{
    double cpus = numbers[CPUS_ASKED] > 0 ? numbers[CPUS_ASKED] : numbers[CPUS_GIVEN];
    if (numbers[RUN] <= 0 || cpus < 0.001 || numbers[SUBMIT] < 0) {
        trace->unusable[numbers[RUN] <= 0 ? FLAW_NEVER_RAN : cpus < 0.001 ? FLAW_NO_SIZE : FLAW_NO_SUBMIT_TIME]++;
        return;
    }
    struct trace_job job = {
        .name = g_string_chunk_insert(trace->texts, words[JOB]),
        .user = trace_keep(trace, strcmp(words[USER], "-1") == 0 ? "unknown" : words[USER]),
        .submit_ms = llround(numbers[SUBMIT] * 1000),
        .limit_ms = numbers[TIME_ASKED] > 0 ? llround(numbers[TIME_ASKED] * 1000) : INT64_MAX,
        .cpu_milli = llround(cpus * 1000),
    };
    job.run_ms = MIN(llround(numbers[RUN] * 1000), job.limit_ms);
    g_array_append_val(trace->jobs, job);
}

static bool take_line(void *context, char *line, struct error *error)
{
    struct reader *reader = context;
    if (line[0] == ';')
        return true;
    char *words[FIELD_COUNT], *rest;
    int count = 0;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest), count++)
        if (count < FIELD_COUNT)
            words[count] = word;
    if (count < FIELD_COUNT)
        return error_invalid(error, NULL,
                             "a job has %d fields, separated by spaces, and this has %d; comments start with ;",
                             FIELD_COUNT, count);
    if (reader->width && count != reader->width)
        return error_invalid(error, NULL, "this job has %d fields, and the first has %d", count, reader->width);
    reader->width = count;
    double numbers[FIELD_COUNT];
    for (const struct field *field = NUMBERS; field < NUMBERS + G_N_ELEMENTS(NUMBERS); field++)
        if (!trace_number(words[field->at], field->what, field->most, &numbers[field->at], error))
            return false;
    add_job(reader->trace, words, numbers);
    return true;
}

bool trace_read_swf(struct trace *trace, struct bytes text, struct error *error)
{
    return trace_each_line(text, take_line, &(struct reader){trace}, error);
}
