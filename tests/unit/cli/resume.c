#include "cli/follow/resume.h"

#include "support/server.h"

#include <criterion/criterion.h>

TestSuite(resume, .timeout = 120);

/* What one read of the text shows, when it arrives in pieces of that size. */
static const char *read_in_pieces(struct resume *resume, const char *text, size_t piece)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    resume_restart(resume);
    for (size_t at = 0, length = strlen(text); at < length; at += piece) {
        struct bytes data = {text + at, MIN(piece, length - at)};
        if (!resume_skip(resume, &data))
            break;
        g_string_append_len(shown, data.data, (gssize)data.length);
    }
    return textf("%s", shown->str);
}

Test(resume, each_byte_is_shown_once_however_the_reads_are_split)
{
    const char *first = textf("%1500s", "one");
    for (size_t piece = 1; piece < 2000; piece += 61) {
        struct resume resume = {0};
        cr_assert_str_eq(read_in_pieces(&resume, first, 100), first);
        cr_assert_str_eq(read_in_pieces(&resume, "   ", piece), "");
        cr_assert_not(resume_has_caught_up(&resume));
        cr_assert_str_eq(read_in_pieces(&resume, textf("%s two", first), piece), " two");
        cr_assert(resume_has_caught_up(&resume));
    }
}

Test(resume, a_read_that_differs_from_what_was_shown_shows_nothing)
{
    struct resume resume = {0};
    read_in_pieces(&resume, textf("%2000s", "one"), 100);
    cr_expect_str_eq(read_in_pieces(&resume, textf("%2000s more", "two"), 300), "");
    cr_expect_not(resume_has_caught_up(&resume));
    resume_restart(&resume);
    cr_expect_not(resume_skip(&resume, &(struct bytes){"x", 1}), "a new opening is seen at once");
}

Test(resume, a_silent_node_is_given_two_minutes_from_the_end_of_any_outage)
{
    struct resume resume = {0};
    struct error outage, silence, refusal;
    error_set(&outage, ERROR_UNAVAILABLE, "away");
    error_set_code(&silence, ERROR_UNAVAILABLE, "node_unreachable", "silent");
    error_set(&refusal, ERROR_GONE, "gone");
    cr_expect(resume_is_worth_retrying(&resume, &outage, 1));
    cr_expect(resume_is_worth_retrying(&resume, &outage, 900000));
    cr_expect(resume_is_worth_retrying(&resume, &silence, 1000000));
    cr_expect(resume_is_worth_retrying(&resume, &silence, 1119000));
    cr_expect_not(resume_is_worth_retrying(&resume, &silence, 1120000));
    cr_expect_not(resume_is_worth_retrying(&resume, &refusal, 1120000));
}
