/* squeue: the jobs that wait or run, or their steps. */
#include "base/clock.h"
#include "cli/slurm/report/formats.h"
#include "cli/slurm/rows/fields.h"
#include "cli/slurm/rows/filter.h"
#include "cli/text/terminal.h"

static const struct slurm_option OPTIONS[] = {
    {"jobs", 'j', "[IDS]", "Only these jobs or elements"},
    {"steps", 's', "[IDS]", "Show steps"},
    {"user", 'u', "USERS", "Only the jobs of these users", "USERS", .alias = "users"},
    {"me", 0, NULL, "Only your own"},
    {"name", 'n', "NAMES", "Only jobs of these names", "NAMES"},
    {"partition", 'p', "QUEUES", "Only those in these queues", "PARTITION", .alias = "partitions"},
    {"states", 't', "STATES", "Only those in these states, or all", "STATES"},
    {"nodelist", 'w', "HOSTS", "Only those on these nodes", .alias = "nodes"},
    {"account", 'A', "ACCOUNTS", "Only those of these accounts", "ACCOUNT", .alias = "accounts"},
    {"qos", 'q', "NAMES", "Only those that were given these", "QOS"},
    {"licenses", 'L', "NAMES", "Only those that were given these", "LICENSES"},
    {"reservation", 'R', "NAME", "Only those in this reservation, of which there are none"},
    {"array", 'r', NULL, "A row for each element of an array", "ARRAY"},
    {"format", 'o', "FORMAT", "The columns, as in \"%.18i %j\"", "FORMAT"},
    {"Format", 'O', "FIELDS", "The columns, as in jobid,name:30", "FORMAT2"},
    {"long", 'l', NULL, "More columns"},
    {"start", 0, NULL, "When waiting jobs are expected to start"},
    {"sort", 'S', "FIELDS", "The order, as in P,-t", "SORT"},
    {"noheader", 'h', NULL, "No header"},
    {"noconvert", 0, NULL, "Sizes in MiB"},
    {"iterate", 'i', "SECONDS", "Show it again and again"},
    {"all", 'a', .treatment = OPTION_IGNORED},
    {"array-unique", .treatment = OPTION_IGNORED},
    {"clusters", 'M', "NAMES", .treatment = OPTION_IGNORED},
    {"federation", .treatment = OPTION_IGNORED},
    {"hide", .treatment = OPTION_IGNORED},
    {"local", .treatment = OPTION_IGNORED},
    {"priority", 'P', .treatment = OPTION_IGNORED},
    {"sibling", .treatment = OPTION_IGNORED},
    {"verbose", 'v', .treatment = OPTION_IGNORED},
    {"json", 0, NULL, "use `berth jobs --json`", .treatment = OPTION_REFUSED},
    {"yaml", 0, NULL, "use `berth jobs --json`", .treatment = OPTION_REFUSED},
    {NULL},
};

/* The first whose option is given; the last needs none. */
static const struct layout {
    const char *option, *format, *order, *states;
} LAYOUTS[] = {
    {"steps", "%.15i %.8j %.9P %.8u %.9M %N", "P,i", "R,CG"},
    {"start", "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R", "S", "PD"},
    {"long", "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R", "P,t,-Q", "PD,R,CG"},
    {NULL, "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R", "P,t,-Q", "PD,R,CG"},
};

struct listing {
    struct fetch fetch;
    struct filter filter;
    struct report *report;
};

static void add_row(void *context, const struct row *row, bool is_named)
{
    const struct listing *listing = context;
    const struct fetch *fetch = &listing->fetch;
    bool is_step = row->step != JOB_ID_NO_STEP;
    if (is_named && is_step == fetch->has_steps && fetch->states & 1U << row->state &&
        (row->state < ROW_COMPLETED || row->ended_at_ms >= fetch->from_ms) && filter_passes(&listing->filter, row))
        report_add(listing->report, row, is_step);
}

static bool show(void *context, struct error *error)
{
    struct listing *listing = context;
    struct fetch *fetch = &listing->fetch;
    /* A script may wait for its job's id to turn invalid. */
    fetch->from_ms = fetch->ids->len == 0 || fetch_wants_only_unfinished(fetch) ? clock_wall_ms() - ENDED_SHOWN_MS : 0;
    if (!fetch_rows(fetch, error))
        return false;
    if (fetch->ids->len == 1 && !fetch->found[0]) {
        terminal_note("slurm_load_jobs error: Invalid job id specified");
        fetch->call->exit_status = EXIT_FAILED;
        return true;
    }
    if (!options_find(fetch->call->options, "noheader")) {
        if (options_find(fetch->call->options, "clusters"))
            puts("CLUSTER: " SLURM_CLUSTER);
        report_print_header(listing->report);
    }
    report_print(listing->report);
    return true;
}

static bool read_ids(const struct slurm_call *call, GArray *ids, struct error *error)
{
    g_autofree char *jobs = options_joined(call->options, "jobs"), *steps = options_joined(call->options, "steps");
    if (call->operands[0] && !jobs && !steps)
        return error_invalid(error, NULL, "Unrecognized option: %s", call->operands[0]);
    g_autofree char *rest = g_strjoinv(",", call->operands);
    g_autofree char *all = g_strjoin(",", jobs ? jobs : "", steps ? steps : "", rest, NULL);
    return job_ids_add(ids, all, error);
}

static bool run(struct slurm_call *call, struct error *error)
{
    const struct options *options = call->options;
    const struct layout *layout = LAYOUTS;
    while (layout->option && !options_find(options, layout->option))
        layout++;
    bool shows_steps = options_find(options, "steps"), is_long = options_find(options, "long");
    g_autoptr(report_t) report = report_new(DIALECT_QUEUE, shows_steps ? STEP_FIELDS : NULL, ROW_FIELDS);
    formats_read(report, call, layout->format, layout->order);
    formats_read_order(report, call, "i");

    struct listing listing = {.report = report};
    struct fetch *fetch = &listing.fetch;
    fetch_init(fetch, call, add_row, &listing);
    fetch->splits_arrays = options_find(options, "array");
    fetch->has_steps = shows_steps;
    fetch->unit = options_find(options, "noconvert") ? REPORT_OWN_UNIT : 0;
    g_string_append(fetch->needs, ",finished_at");
    report_add_needs(report, fetch->needs);
    g_autofree char *states = options_joined(options, "states");
    bool is_done = read_ids(call, fetch->ids, error) &&
                   row_read_states(states && !shows_steps ? states : layout->states, &fetch->states, error) &&
                   filter_read(&listing.filter, fetch, false, error) &&
                   formats_repeat(call, is_long, show, &listing, error);
    filter_clear(&listing.filter);
    fetch_clear(fetch);
    return is_done;
}

const struct slurm_command slurm_squeue = {
    "squeue", "", "Show the jobs that wait or run", {OPTIONS, .prefixes = {"SQUEUE_"}}, run};
