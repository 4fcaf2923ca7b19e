#include "agent/ranks/lines.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(lines, .timeout = 120);

/* Both have a "|" after each read, and the second ends with what was held to the last. */
static void expect_passed(struct lines lines, const char *reads, const char *expected)
{
    g_auto(GStrv) parts = g_strsplit(reads, "|", -1);
    g_autoptr(GString) out = g_string_new(NULL);
    for (char **part = parts; part[1]; part++) {
        lines_add(&lines, (struct bytes){*part, strlen(*part)}, out);
        g_string_append_c(out, '|');
    }
    lines_finish(&lines, out);
    cr_expect_str_eq(out->str, expected);
}

Test(lines, output_waits_for_the_end_of_its_line_and_no_byte_is_changed)
{
    expect_passed((struct lines){0}, "a|b\nc|\n\nd|", "|ab\n|c\n\n|d");
    expect_passed((struct lines){0}, "a\r|\n|", "|a\r\n|");
    expect_passed((struct lines){.holds_nothing = true}, "a|b|", "a|b|");
}

Test(lines, a_bar_of_progress_shows_as_it_moves)
{
    expect_passed((struct lines){0}, "\r1%|\r2%|", "\r|1%\r|2%");
    expect_passed((struct lines){0}, "1%\r|2%\r|", "|1%\r2%|\r");
}

Test(lines, each_line_gets_one_label_and_the_last_its_end)
{
    expect_passed((struct lines){"3: "}, "a|b\n\nc|", "|3: ab\n3: \n|3: c\n");
    expect_passed((struct lines){"3: ", true}, "a|b\n|", "3: a|b\n|");
}

Test(lines, no_more_than_the_limit_is_held)
{
    struct lines lines = {0};
    g_autofree char *long_line = g_strnfill(LINE_HELD_MAX, 'x');
    g_autoptr(GString) out = g_string_new(NULL);
    lines_add(&lines, (struct bytes){long_line, LINE_HELD_MAX}, out);
    cr_expect_eq(out->len, 0);
    lines_add(&lines, (struct bytes){"x", 1}, out);
    cr_expect_eq(out->len, LINE_HELD_MAX + 1);
    lines_finish(&lines, out);
}
