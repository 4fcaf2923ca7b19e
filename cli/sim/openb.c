/* Alibaba's cluster-trace-gpu-v2023: two CSV files, whose columns are found by name. */
#include <csv.h>
#include <math.h>
#include <string.h>

#include "cli/sim/trace.h"
#include "service/model/core/resources.h"

enum { COLUMNS_MAX = 10 };

struct openb_column {
    const char *name;
    double most; /* 0 for text */
    bool optional;
    bool is_time; /* its cells are optional, but a timed trace needs the column */
};

struct openb_row {
    const char *texts[COLUMNS_MAX]; /* "" where a column is absent */
    double numbers[COLUMNS_MAX];    /* -1 where an optional one is empty */
};

struct openb_reader {
    struct trace *trace;
    const struct openb_column *columns;
    bool (*take)(struct openb_reader *reader, const struct openb_row *row, struct error *error);
    bool timed;
    guint width; /* of the header; 0 before it */
    int places[COLUMNS_MAX];
    GHashTable *names;
};

static void add_cell(void *cell, size_t length, void *cells)
{
    g_ptr_array_add(cells, g_strstrip(g_strndup(length ? cell : "", length)));
}

static GPtrArray *split(const char *line)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_parse(&parser, line, strlen(line), add_cell, NULL, cells);
    csv_fini(&parser, add_cell, NULL, cells);
    csv_free(&parser);
    return cells;
}

static bool take_header(struct openb_reader *reader, const GPtrArray *cells, struct error *error)
{
    reader->width = cells->len;
    for (int column = 0; reader->columns[column].name; column++) {
        const char *name = reader->columns[column].name;
        reader->places[column] = -1;
        for (guint at = 0; at < cells->len; at++) {
            if (g_ascii_strcasecmp(cells->pdata[at], name) != 0)
                continue;
            if (reader->places[column] >= 0)
                return error_invalid(error, NULL, "the header has two columns named %s", name);
            reader->places[column] = (int)at;
        }
        if (reader->places[column] < 0 && !reader->columns[column].optional)
            return error_invalid(error, NULL,
                                 "the header has no column %s; the first line names the columns, with commas between",
                                 name);
        if (reader->places[column] < 0 && reader->columns[column].is_time && reader->timed)
            return error_invalid(error, NULL, "the header has no column %s; only --fill can do without times", name);
    }
    return true;
}

static bool read_row(const struct openb_reader *reader, const GPtrArray *cells, struct openb_row *row,
                     struct error *error)
{
    if (cells->len != reader->width)
        return error_invalid(error, NULL, "it has %u cells, and the header %u", cells->len, reader->width);
    for (int at = 0; reader->columns[at].name; at++) {
        const struct openb_column *column = &reader->columns[at];
        row->texts[at] = reader->places[at] < 0 ? "" : cells->pdata[reader->places[at]];
        row->numbers[at] = -1;
        if (column->most == 0 || (column->optional && !row->texts[at][0]))
            continue;
        if (!trace_number(row->texts[at], column->name, column->most, &row->numbers[at], error))
            return false;
        if (row->numbers[at] < 0 || row->numbers[at] != floor(row->numbers[at]))
            return error_invalid(error, NULL, "%s is %s, and must be a whole number from 0", column->name,
                                 row->texts[at]);
    }
    return true;
}

static bool take_line(void *context, char *line, struct error *error)
{
    struct openb_reader *reader = context;
    if (line[strspn(line, ",\" ")] == '\0')
        return true; /* a spreadsheet's empty row */
    g_autoptr(GPtrArray) cells = split(line);
    struct openb_row row;
    if (reader->width == 0)
        return take_header(reader, cells, error);
    return read_row(reader, cells, &row, error) && reader->take(reader, &row, error);
}

enum { NODE_NAME, NODE_CPU, NODE_MEMORY, NODE_GPUS, NODE_MODEL };

static const struct openb_column NODE_COLUMNS[] = {{"sn"},
                                                   {"cpu_milli", RESOURCE_AMOUNT_MAX},
                                                   {"memory_mib", RESOURCE_AMOUNT_MAX},
                                                   {"gpu", GPU_DEVICES_MAX},
                                                   {"model", .optional = true},
                                                   {0}};

static bool take_node(struct openb_reader *reader, const struct openb_row *row, struct error *error)
{
    struct trace_node node = {trace_keep(reader->trace, row->texts[NODE_NAME]),
                              trace_keep(reader->trace, row->texts[NODE_MODEL]), (int64_t)row->numbers[NODE_CPU],
                              (int64_t)row->numbers[NODE_MEMORY], (int64_t)row->numbers[NODE_GPUS]};
    g_array_append_val(reader->trace->nodes, node);
    return g_hash_table_add(reader->names, (gpointer)node.name) ||
           error_invalid(error, NULL, "an earlier node is named \"%.100s\" too", node.name);
}

bool trace_read_openb_nodes(struct trace *trace, struct bytes text, struct error *error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    return trace_each_line(text, take_line, &(struct openb_reader){trace, NODE_COLUMNS, take_node, .names = names},
                           error);
}

enum {
    POD_NAME,
    POD_CPU,
    POD_MEMORY,
    POD_GPUS,
    POD_GPU_SHARE,
    POD_MODELS,
    POD_QOS,
    POD_CREATED,
    POD_SCHEDULED,
    POD_DELETED
};

static const struct openb_column POD_COLUMNS[] = {
    {"name"},
    {"cpu_milli", RESOURCE_AMOUNT_MAX},
    {"memory_mib", RESOURCE_AMOUNT_MAX},
    {"num_gpu", GPU_DEVICES_MAX},
    {"gpu_milli", GPU_WHOLE},
    {"gpu_spec", .optional = true},
    {"qos", .optional = true},
    {"creation_time", TRACE_SECONDS_MAX, true, true},
    {"scheduled_time", TRACE_SECONDS_MAX, true, true},
    {"deletion_time", TRACE_SECONDS_MAX, true, true},
    {0},
};

static int find_flaw(const struct openb_reader *reader, const double *numbers)
{
    if (numbers[POD_CPU] == 0)
        return FLAW_NO_SIZE;
    if (reader->timed && numbers[POD_CREATED] < 0)
        return FLAW_NO_SUBMIT_TIME;
    bool ran = numbers[POD_SCHEDULED] >= 0 && numbers[POD_DELETED] > numbers[POD_SCHEDULED];
    return reader->timed && !ran ? FLAW_NEVER_RAN : -1;
}

static bool take_pod(struct openb_reader *reader, const struct openb_row *row, struct error *error)
{
    const double *numbers = row->numbers;
    if (numbers[POD_GPUS] > 1 && numbers[POD_GPU_SHARE] != GPU_WHOLE)
        return error_invalid(error, NULL, "a pod with several GPUs takes them whole, so gpu_milli must be 1000");
    int flaw = find_flaw(reader, numbers);
    if (flaw >= 0) {
        reader->trace->unusable[flaw]++;
        return true;
    }
    struct trace_job job = {
        .name = trace_keep(reader->trace, row->texts[POD_NAME]),
        .user = trace_keep(reader->trace, row->texts[POD_QOS][0] ? row->texts[POD_QOS] : "unknown"),
        .submit_ms = reader->timed ? (int64_t)numbers[POD_CREATED] * 1000 : 0,
        .run_ms = reader->timed ? (int64_t)(numbers[POD_DELETED] - numbers[POD_SCHEDULED]) * 1000 : 0,
        .limit_ms = INT64_MAX,
        .cpu_milli = (int64_t)numbers[POD_CPU],
        .memory_mib = (int64_t)numbers[POD_MEMORY],
        .gpu_milli = (int64_t)(numbers[POD_GPUS] * numbers[POD_GPU_SHARE]),
        .models = row->texts[POD_MODELS][0] ? trace_keep(reader->trace, row->texts[POD_MODELS]) : NULL,
    };
    g_array_append_val(reader->trace->jobs, job);
    return true;
}

bool trace_read_openb_pods(struct trace *trace, struct bytes text, bool timed, struct error *error)
{
    return trace_each_line(text, take_line, &(struct openb_reader){trace, POD_COLUMNS, take_pod, timed}, error);
}
