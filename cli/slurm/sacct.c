/* sacct: jobs with their steps, for as long as the server keeps them. */
#include "base/clock.h"
#include "cli/slurm/report/formats.h"
#include "cli/slurm/rows/fields.h"
#include "cli/slurm/rows/filter.h"
#include "cli/slurm/rows/values.h"
#include "cli/slurm/values.h"

#include <string.h>

#define USUAL_FIELDS "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF_FIELDS "JobID,State,ExitCode"
#define LONG_FIELDS                                                                                                    \
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,"   \
    "AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed," \
    "State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,"           \
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,ReqTRES," \
    "AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode," \
    "TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,"       \
    "TRESUsageOutTot"

static const struct slurm_option OPTIONS[] = {
    {"jobs", 'j', "IDS", "Only these jobs, elements or steps"},
    {"allocations", 'X', NULL, "No steps"},
    {"duplicates", 'D', NULL, "Also the earlier runs of a job that was requeued"},
    {"user", 'u', "USERS", "The jobs of these users", .alias = "uid"},
    {"allusers", 'a', NULL, "Everyone's"},
    {"group", 'g', "GROUPS", "Only those of users in these groups", .alias = "gid"},
    {"name", 0, "NAMES", "Only jobs of these names"},
    {"partition", 'r', "QUEUES", "Only those in these queues"},
    {"nodelist", 'N', "HOSTS", "Only those on these nodes"},
    {"account", 'A', "ACCOUNTS", "Only those of these accounts", .alias = "accounts"},
    {"qos", 'q', "NAMES", "Only those that were given these"},
    {"wckey", 'W', "KEYS", "Only those that were given these", .alias = "wckeys"},
    {"constraints", 'C', "FEATURES", "Only those that were given these"},
    {"reason", 'R', "REASONS", "Only those with these reasons"},
    {"state", 's', "STATES", "Only those that were in these states within the time"},
    {"starttime", 'S', "TIME", "From then (default: midnight; with --jobs, ever; with --state, now)"},
    {"endtime", 'E', "TIME", "Until then"},
    {"truncate", 'T', NULL, "Cut starts and ends to that time"},
    {"nnodes", 'i', "MIN[-MAX]", "Only those with so many nodes"},
    {"ncpus", 'I', "MIN[-MAX]", "Only those with so many CPUs"},
    {"timelimit-min", 'k', "TIME", "Only those with this limit, or with --timelimit-max at least this"},
    {"timelimit-max", 'K', "TIME", "Only those with at most this limit"},
    {"format", 'o', "FIELDS", "The columns, as in jobid,jobname%30", "FORMAT", .alias = "fields"},
    {"brief", 'b', NULL, "The id, the state and the exit code"},
    {"long", 'l', NULL, "Many columns"},
    {"helpformat", 'e', NULL, "List the fields"},
    {"noheader", 'n', NULL, "No header"},
    {"parsable", 'p', NULL, "End each value with a |"},
    {"parsable2", 'P', NULL, "Put a | between values"},
    {"delimiter", 0, "TEXT", "In place of the |"},
    {"units", 0, "K|M|G|T|P", "The unit of sizes"},
    {"noconvert", 0, NULL, "Sizes in MiB, and what was measured in KiB"},
    {"allclusters", 'L', .treatment = OPTION_IGNORED},
    {"clusters", 'M', "NAMES", .treatment = OPTION_IGNORED},
    {"completion", 'c', .treatment = OPTION_IGNORED},
    {"federation", .treatment = OPTION_IGNORED},
    {"local", .treatment = OPTION_IGNORED},
    {"use-local-uid", .treatment = OPTION_IGNORED},
    {"verbose", 'v', .treatment = OPTION_IGNORED},
    {"whole-hetjob", 0, "[yes|no]", .treatment = OPTION_IGNORED},
    {"associations", 'x', "IDS", .treatment = OPTION_REFUSED},
    {"batch-script", 'B', NULL, "use `berth job ID --json`", .treatment = OPTION_REFUSED},
    {"env-vars", .treatment = OPTION_REFUSED},
    {"file", 'f', "FILE", .treatment = OPTION_REFUSED},
    {"flags", 'F', "FLAGS", .treatment = OPTION_REFUSED},
    {"json", 0, NULL, "use `berth jobs --json`", .treatment = OPTION_REFUSED},
    {"yaml", 0, NULL, "use `berth jobs --json`", .treatment = OPTION_REFUSED},
    {NULL},
};

struct range {
    int64_t least, most;
};

struct listing {
    struct fetch fetch;
    struct filter filter;
    struct report *report;
    unsigned states; /* 0 for any */
    struct range window_ms, nodes, cpus, limit_s;
    bool truncates;
    bool job_passes; /* the latest, whose steps follow */
};

static bool is_within(struct range range, int64_t number)
{
    return number >= range.least && number <= range.most;
}

/* An end of 0 has not come yet. */
static bool overlaps(struct range window_ms, int64_t from_ms, int64_t to_ms)
{
    return from_ms <= window_ms.most && (to_ms == 0 || to_ms >= window_ms.least);
}

static bool was_in_state(const struct listing *listing, const struct row *row)
{
    struct range window = listing->window_ms;
    unsigned states = listing->states;
    if (!states)
        return overlaps(window, row->submitted_at_ms, row->ended_at_ms);
    return (states & 1U << ROW_PENDING &&
            overlaps(window, row->submitted_at_ms, row->started_at_ms ? row->started_at_ms : row->ended_at_ms)) ||
           (states & 1U << ROW_RUNNING && row->started_at_ms &&
            overlaps(window, row->started_at_ms, row->ended_at_ms)) ||
           (row->state >= ROW_COMPLETED && states & 1U << row->state && is_within(window, row->ended_at_ms));
}

static void add_row(void *context, const struct row *row, bool is_named)
{
    struct listing *listing = context;
    bool is_step = row->step != JOB_ID_NO_STEP;
    if (!is_step)
        listing->job_passes = was_in_state(listing, row) && filter_passes(&listing->filter, row) &&
                              is_within(listing->nodes, row->nodes) && is_within(listing->cpus, row->cpus) &&
                              is_within(listing->limit_s, row_limit(row).number);
    struct row shown = *row;
    if (listing->truncates && row->started_at_ms) {
        struct range window = {listing->window_ms.least, MIN(listing->window_ms.most, row->now_ms)};
        shown.started_at_ms = CLAMP(row->started_at_ms, window.least, window.most);
        shown.ended_at_ms = row->ended_at_ms ? CLAMP(row->ended_at_ms, window.least, window.most) : window.most;
    }
    if (listing->job_passes && (is_named || (!is_step && !listing->fetch.has_steps)))
        report_add(listing->report, &shown, is_step);
}

static bool read_window(struct listing *listing, struct error *error)
{
    const struct options *options = listing->fetch.call->options;
    const char *from = options_text(options, "starttime"), *to = options_text(options, "endtime");
    g_autofree char *states = options_joined(options, "state");
    struct range *window = &listing->window_ms;
    int64_t now_ms = clock_wall_ms();
    if (!from && listing->fetch.ids->len == 0)
        from = states ? "now" : "00:00";
    if (from && !values_read_moment(from, now_ms, true, &window->least, error))
        return options_blame("starttime", error);
    if (to && !values_read_moment(to, now_ms, true, &window->most, error))
        return options_blame("endtime", error);
    listing->fetch.from_ms = window->least;
    listing->fetch.to_ms = to ? (window->most = window->most / 1000 * 1000 + 999) : 0;
    return !states || row_read_states(states, &listing->states, error);
}

static bool read_count(const struct options *options, const char *name, struct range *range, struct error *error)
{
    const char *text = options_text(options, name);
    g_auto(GStrv) ends = g_strsplit(text ? text : "", "-", 2);
    return !text ||
           (ends[0] && g_ascii_string_to_signed(ends[0], 10, 0, INT32_MAX, &range->least, NULL) &&
            g_ascii_string_to_signed(ends[ends[1] != NULL], 10, 0, INT32_MAX, &range->most, NULL)) ||
           options_refuse(name, error, "\"%s\" is no number, or range such as 2-8", text);
}

static bool read_limits(const struct options *options, struct range *range, struct error *error)
{
    const char *least = options_text(options, "timelimit-min"), *most = options_text(options, "timelimit-max");
    if (least && !values_read_limit(least, &range->least, error))
        return options_blame("timelimit-min", error);
    return (!least && !most) || values_read_limit(most ? most : least, &range->most, error) ||
           options_blame("timelimit-max", error);
}

static bool read_columns(struct report *report, const struct options *options, struct error *error)
{
    const struct given *format = options_find(options, "format");
    const char *set = options_find(options, "long") ? LONG_FIELDS : options_find(options, "brief") ? BRIEF_FIELDS : "";
    g_autofree char *own =
        format && (!*set || format->origin == FROM_COMMAND_LINE) ? options_joined(options, "format") : NULL;
    g_autofree char *names = g_strjoin(",", *set || own ? set : USUAL_FIELDS, own, NULL);
    const char *given = options_text(options, "delimiter"), *delimiter = given ? given : "|";
    bool is_ended = options_find(options, "parsable"), is_parsable = is_ended || options_find(options, "parsable2");
    if (!formats_read_account(report, names, is_parsable ? delimiter : NULL, error))
        return false;
    if (is_ended)
        report_add_column(report, NULL, 0, delimiter);
    return true;
}

static bool read_unit(const struct options *options, char *unit, struct error *error)
{
    const char *text = options_text(options, "units");
    *unit = (char)(text ? g_ascii_toupper(text[0]) : options_find(options, "noconvert") ? REPORT_OWN_UNIT : 0);
    return !text || (*unit && strchr("KMGTP", *unit)) || options_refuse("units", error, "give K, M, G, T or P");
}

static bool list_fields(const struct report *report)
{
    g_autoptr(GPtrArray) fields = formats_account_fields(report);
    for (guint index = 0; index < fields->len; index++)
        printf("%-19s %s", ((const struct report_field *)fields->pdata[index])->account.name,
               index % 4 == 3 || index + 1 == fields->len ? "\n" : "");
    return true;
}

static bool list(struct listing *listing, struct error *error)
{
    struct fetch *fetch = &listing->fetch;
    const struct options *options = fetch->call->options;
    g_autofree char *jobs = options_joined(options, "jobs");
    if (!job_ids_add(fetch->ids, jobs ? jobs : "", error) || !read_columns(listing->report, options, error) ||
        !read_unit(options, &fetch->unit, error) || !read_window(listing, error) ||
        !read_count(options, "nnodes", &listing->nodes, error) ||
        !read_count(options, "ncpus", &listing->cpus, error) || !read_limits(options, &listing->limit_s, error) ||
        !filter_read(&listing->filter, fetch, !jobs && !options_find(options, "allusers"), error))
        return false;
    fetch->has_steps = !options_find(options, "allocations");
    fetch->has_earlier_runs = options_find(options, "duplicates");
    g_string_append(fetch->needs, ",submitted_at,finished_at,time_limit,resources");
    formats_read_order(listing->report, fetch->call, "i");
    report_add_needs(listing->report, fetch->needs);
    if (!fetch_rows(fetch, error))
        return false;
    if (!options_find(options, "noheader"))
        report_print_header(listing->report);
    report_print(listing->report);
    return true;
}

static bool run(struct slurm_call *call, struct error *error)
{
    g_autoptr(report_t) report = report_new(DIALECT_ACCOUNT, NULL, ROW_FIELDS);
    if (options_find(call->options, "helpformat"))
        return list_fields(report);
    const struct range any = {0, INT64_MAX};
    struct listing listing = {.report = report,
                              .window_ms = any,
                              .nodes = any,
                              .cpus = any,
                              .limit_s = any,
                              .truncates = options_find(call->options, "truncate")};
    fetch_init(&listing.fetch, call, add_row, &listing);
    bool is_done = list(&listing, error);
    filter_clear(&listing.filter);
    fetch_clear(&listing.fetch);
    return is_done;
}

const struct slurm_command slurm_sacct = {
    "sacct", NULL, "Show jobs and their steps, past and present", {OPTIONS, .prefixes = {"SACCT_"}}, run};
