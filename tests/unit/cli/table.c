#include "cli/text/terminal.h"
#include "cli/view/cluster_text.h"
#include "support/server.h"

#include <criterion/criterion.h>

static void without_a_terminal(void)
{
    g_setenv("TERM", "dumb", true);
}

TestSuite(table, .timeout = 120, .init = without_a_terminal);

Test(table, columns_line_up_whatever_their_text_and_empty_optional_ones_are_left_out)
{
    const struct column columns[] = {
        {"NAME", "name"},
        {"GPU", "gpu", .traits = COLUMN_OPTIONAL},
        {"MEMORY", "resources.memory", cell_bytes, COLUMN_RIGHT},
        {0},
    };
    g_autoptr(cJSON) items = cJSON_Parse(jsonf(
        "[{'name':'日本語','resources':{'memory':1610612736}},{'name':'\\u001b[2J\\n','resources':{'memory':0}}]"));
    g_autoptr(GString) out = g_string_new(NULL);
    table_draw(out, columns, items);
    cr_expect_str_eq(out->str, "NAME       MEMORY\n"
                               "日本語      1.5Gi\n"
                               "\\x1b[2J\\n       -\n");
}

Test(table, queues_are_drawn_below_their_parents_in_any_order)
{
    g_autoptr(cJSON) queues = cJSON_Parse(jsonf(
        "[{'path':'a','weight':2,'min':'50%%','effective':{'min':{'cpu':4,'gpu':1}}},{'path':'a-b','closed':true},"
        "{'path':'a.x','max':{'gpu':0}},{'path':'a.y','used':{'cpu':0.5,'gpu':0}},{'path':'root'}]"));
    g_autoptr(GString) out = g_string_new(NULL);
    cluster_text_queues(out, queues);
    cr_expect_str_eq(out->str, "QUEUE            WEIGHT  RESOURCE  USED  GUARANTEED  FAIR SHARE  DEMAND  MAX\n"
                               "root                  -  -            -           -           -       -    -\n"
                               "├─ a                  2  cpu          -           4           -       -    -\n"
                               "│  │                     gpu          -           1           -       -    -\n"
                               "│  ├─ x               -  gpu          -           -           -       -    0\n"
                               "│  └─ y               -  cpu        0.5           -           -       -    -\n"
                               "└─ a-b (closed)       -  -            -           -           -       -    -\n");
}

Test(table, output_keeps_its_colours_and_loses_every_other_sequence_however_it_is_split)
{
    const char *output = "\033[1;31mred\033[0m £é\r\n\033]0;title\a\033[2J\xc2\x9b\033\033[m";
    for (size_t split = 0; split <= strlen(output); split++) {
        struct terminal_filter filter = {0};
        g_autoptr(GString) out = g_string_new(NULL);
        terminal_filter(&filter, output, split, out);
        terminal_filter(&filter, output + split, strlen(output) - split, out);
        cr_assert_str_eq(out->str, "\033[1;31mred\033[0m £é\r\n\\x1b]0;title\\x07\\x1b[2J\\u009b\\x1b\033[m");
    }
}
