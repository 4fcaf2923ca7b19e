/* sinfo: partitions and nodes. Those that agree in the columns that are shown share a row. */
#include "cli/slurm/cluster/fields.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/report/formats.h"

#include <string.h>

#define UNAVAILABLE (1U << HOST_DOWN | 1U << HOST_DRAINED | 1U << HOST_DRAINING)

static const struct slurm_option OPTIONS[] = {
    {"partition", 'p', "QUEUES", "Only these queues", "PARTITION"},
    {"nodes", 'n', "HOSTS", "Only these nodes"},
    {"states", 't', "STATES", "Only nodes in these states"},
    {"dead", 'd', NULL, "Only nodes that are lost"},
    {"responding", 'r', NULL, "Only nodes that are not"},
    {"list-reasons", 'R', NULL, "Why nodes take no jobs"},
    {"Node", 'N', NULL, "A row for each node and partition"},
    {"summarize", 's', NULL, "A row for each partition"},
    {"exact", 'e', NULL, "Nodes of different sizes share no row"},
    {"long", 'l', NULL, "More columns"},
    {"format", 'o', "FORMAT", "The columns, as in \"%P %.6D\"", "FORMAT"},
    {"Format", 'O', "FIELDS", "The columns, as in nodehost,gres:30"},
    {"sort", 'S', "FIELDS", "The order, as in P,-t", "SORT"},
    {"noheader", 'h', NULL, "No header"},
    {"iterate", 'i', "SECONDS", "Show it again and again"},
    {"reservation", 'T', NULL, "Show reservations, of which there are none"},
    {"all", 'a', .treatment = OPTION_IGNORED},
    {"clusters", 'M', "NAMES", .treatment = OPTION_IGNORED},
    {"federation", .treatment = OPTION_IGNORED},
    {"hide", .treatment = OPTION_IGNORED},
    {"local", .treatment = OPTION_IGNORED},
    {"noconvert", .treatment = OPTION_IGNORED},
    {"verbose", 'v', .treatment = OPTION_IGNORED},
    {"json", 0, NULL, "use `berth nodes --json`", .treatment = OPTION_REFUSED},
    {"yaml", 0, NULL, "use `berth nodes --json`", .treatment = OPTION_REFUSED},
    {NULL},
};

/* The first whose option is given; the last needs none. A width of 9 grows to hold the longest name. */
static const struct layout {
    const char *option, *format, *long_format, *order;
} LAYOUTS[] = {
    {"summarize", "%9P %.5a %.10l %.16F %N", "%9P %.5a %.10l %.16F %N", "P"},
    {"list-reasons", "%20E %9u %19H %N", "%20E %12U %19H %6t %N", "E"},
    {"Node", "%9N %.6D %.9P %6t", "%9N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E", "N,P"},
    {NULL, "%9P %.5a %.10l %.6D %.6t %N", "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N", "P,-t"},
};

struct listing {
    struct slurm_call *call;
    struct report *report;
    unsigned states;
    char **partitions, **hosts; /* NULL for all */
};

static bool is_among(char **names, const char *name)
{
    return !names || g_strv_contains((const char *const *)names, name);
}

/* What the columns with any of these traits say of one node in one partition. Free it. */
static char *key_of(const struct report *report, unsigned traits, const struct partition *partition,
                    const struct host *host)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    if (host)
        g_ptr_array_add(hosts, (void *)host);
    GString *key = g_string_new(NULL);
    for (guint at = 0; at < report->columns->len; at++) {
        const struct report_field *field = g_array_index(report->columns, struct report_column, at).field;
        if (!field || !(field->traits & traits))
            continue;
        struct value value = report_field_value(field, &(struct node_group){NULL, partition, hosts});
        report_write_value(g_string_append_c(key, '\n'), value, DIALECT_QUEUE);
        value_clear(&value);
    }
    return g_string_free(key, FALSE);
}

/* Lists of items, each under a key, in the order in which their keys first came. */
struct grouping {
    GHashTable *by_key;
    GPtrArray *groups;
};

static struct grouping grouping_new(void)
{
    return (struct grouping){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
}

static void grouping_add(struct grouping *grouping, const char *key, const void *item)
{
    GPtrArray *group = g_hash_table_lookup(grouping->by_key, key);
    if (!group) {
        g_ptr_array_add(grouping->groups, group = g_ptr_array_new());
        g_hash_table_insert(grouping->by_key, g_strdup(key), group);
    }
    g_ptr_array_add(group, (void *)item);
}

static void grouping_clear(struct grouping *grouping)
{
    g_hash_table_unref(grouping->by_key);
    g_ptr_array_unref(grouping->groups);
}

/* For partitions that read alike. `keys` has that of each node, or NULL for one that is not wanted. */
static void add_rows(const struct listing *listing, const struct cluster_view *view, const GPtrArray *partitions,
                     const GPtrArray *keys)
{
    struct grouping nodes = grouping_new();
    for (guint at = 0; at < view->hosts->len; at++) {
        const struct host *host = &g_array_index(view->hosts, struct host, at);
        guint partition = 0;
        while (partition < partitions->len && !partition_has(partitions->pdata[partition], host))
            partition++;
        if (keys->pdata[at] && partition < partitions->len)
            grouping_add(&nodes, keys->pdata[at], host);
    }
    const struct options *options = listing->call->options;
    g_autofree char *own = key_of(listing->report, OF_PARTITION, partitions->pdata[0], NULL);
    if (nodes.groups->len == 0 && own[0] && !options_find(options, "Node"))
        g_ptr_array_add(nodes.groups, g_ptr_array_new());
    for (guint at = 0; at < nodes.groups->len; at++)
        report_add(listing->report, &(struct node_group){view, partitions->pdata[0], nodes.groups->pdata[at]}, false);
    grouping_clear(&nodes);
}

static GPtrArray *keys_of_hosts(const struct listing *listing, const struct cluster_view *view)
{
    const struct options *options = listing->call->options;
    unsigned traits = OF_NODE | (options_find(options, "exact") ? OF_SIZE : 0);
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (guint at = 0; at < view->hosts->len; at++) {
        const struct host *host = &g_array_index(view->hosts, struct host, at);
        if (!(listing->states & 1U << host->state) || !is_among(listing->hosts, host->name))
            g_ptr_array_add(keys, NULL);
        else
            g_ptr_array_add(keys, options_find(options, "Node") ? g_strdup(host->name)
                                                                : key_of(listing->report, traits, NULL, host));
    }
    return keys;
}

/* A name that was cut would name something else. */
static void widen(struct report *report, char letter, size_t width)
{
    for (guint at = 0; at < report->columns->len; at++) {
        struct report_column *column = &g_array_index(report->columns, struct report_column, at);
        if (column->field && column->field->letter == letter && column->width > 0)
            column->width = MAX(column->width, (int)width);
    }
}

static bool show(void *context, struct error *error)
{
    const struct listing *listing = context;
    const struct options *options = listing->call->options;
    g_auto(cluster_view_t) view;
    if (!cluster_view_fetch(&view, listing->call, error))
        return false;
    bool is_usual = !options_find(options, "format") && !options_find(options, "Format");
    bool is_each = options_find(options, "Node");
    struct grouping partitions = grouping_new();
    for (guint at = 0; at < view.partitions->len; at++) {
        const struct partition *partition = &g_array_index(view.partitions, struct partition, at);
        g_autofree char *key =
            is_each ? g_strdup(partition->name) : key_of(listing->report, OF_PARTITION, partition, NULL);
        if (is_among(listing->partitions, partition->name))
            grouping_add(&partitions, key, partition);
        if (is_usual)
            widen(listing->report, 'P', strlen(partition->name) + partition->is_default);
    }
    for (guint at = 0; is_usual && at < view.hosts->len; at++)
        widen(listing->report, 'N', strlen(g_array_index(view.hosts, struct host, at).name));
    g_autoptr(GPtrArray) keys = keys_of_hosts(listing, &view);
    for (guint at = 0; at < partitions.groups->len; at++)
        add_rows(listing, &view, partitions.groups->pdata[at], keys);
    grouping_clear(&partitions);
    if (!options_find(options, "noheader"))
        report_print_header(listing->report);
    report_print(listing->report);
    return true;
}

/* A state that no node of Berth's is ever in has no bit. */
static bool read_state(const char *name, unsigned *states)
{
    static const struct {
        const char *names;
        unsigned states;
    } NAMES[] = {
        {" all ", ~0U},
        {" idle ", 1U << HOST_IDLE},
        {" alloc allocated ", 1U << HOST_ALLOCATED | 1U << HOST_MIXED},
        {" mix mixed ", 1U << HOST_MIXED},
        {" drain ", 1U << HOST_DRAINED | 1U << HOST_DRAINING},
        {" drained ", 1U << HOST_DRAINED},
        {" drng draining ", 1U << HOST_DRAINING},
        {" down no_respond ", 1U << HOST_DOWN},
        {" cloud comp completing fail future futr maint npc perfctrs planned power_down powering_down powered_down "
         "powering_up reboot_issued reboot_requested resv reserved unk unknown ",
         0},
    };
    g_autofree char *lower = g_ascii_strdown(name, -1), *word = g_strconcat(" ", lower, " ", NULL);
    for (size_t at = 0; at < G_N_ELEMENTS(NAMES); at++) {
        *states = NAMES[at].states;
        if (strstr(NAMES[at].names, word))
            return true;
    }
    return false;
}

static bool read_states(const struct options *options, unsigned *states, struct error *error)
{
    const char *list = options_text(options, "states");
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", ",&", -1);
    bool needs_all = !list || strchr(list, '&');
    *states = needs_all ? ~0U : 0;
    for (char **name = names; *name; name++) {
        unsigned own;
        if (!read_state(*name, &own))
            return options_refuse("states", error, "Invalid node state specified: %s", *name);
        *states = needs_all ? *states & own : *states | own;
    }
    *states &= options_find(options, "list-reasons") ? UNAVAILABLE : ~0U;
    *states &= options_find(options, "dead") ? 1U << HOST_DOWN : ~0U;
    *states &= options_find(options, "responding") ? ~(1U << HOST_DOWN) : ~0U;
    return true;
}

static bool run(struct slurm_call *call, struct error *error)
{
    const struct options *options = call->options;
    if (options_find(options, "reservation"))
        return options_find(options, "noheader") || puts("No reservations in the system") != EOF ||
               error_system(error, "cannot write the output");
    const struct layout *layout = LAYOUTS;
    while (layout->option && !options_find(options, layout->option))
        layout++;
    bool is_long = options_find(options, "long");
    g_autoptr(report_t) report = report_new(DIALECT_QUEUE, NULL, NODE_GROUP_FIELDS);
    formats_read(report, call, is_long ? layout->long_format : layout->format, layout->order);
    const char *partition_list = options_text(options, "partition"), *host_list = options_text(options, "nodes");
    g_auto(GStrv) partitions = partition_list ? g_strsplit(partition_list, ",", -1) : NULL;
    g_auto(GStrv) hosts = host_list ? hostlist_expand(host_list, error) : NULL;
    struct listing listing = {call, report, .partitions = partitions, .hosts = hosts};
    return (!host_list || hosts || options_blame("nodes", error)) && read_states(options, &listing.states, error) &&
           formats_repeat(call, is_long, show, &listing, error);
}

const struct slurm_command slurm_sinfo = {
    "sinfo", NULL, "Show partitions and nodes", {OPTIONS, .prefixes = {"SINFO_"}}, run};
