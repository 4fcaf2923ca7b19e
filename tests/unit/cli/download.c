#include "cli/follow/download.h"

#include <criterion/criterion.h>

static struct download download;
static GString *shown;
static struct error error;

static bool take_text(void *context G_GNUC_UNUSED, struct bytes text)
{
    return g_string_append_len(shown, text.data, (gssize)text.length);
}

static void take_missing(void *context G_GNUC_UNUSED, int64_t byte_count G_GNUC_UNUSED)
{
    g_string_append_c(shown, '?');
}

static void begin(void)
{
    shown = g_string_new(NULL);
    download_init(&download, (struct download_listener){take_text, take_missing});
}

TestSuite(download, .init = begin, .timeout = 120);

/* Plays a call whose answer comes a byte at a time. Returns whether that completed the download. */
static bool call(const char *expected_path, const char *answer)
{
    struct client_request request = download_request(&download, "/logs");
    cr_assert_str_eq(request.path, expected_path);
    while (*answer && request.on_data(request.context, (struct bytes){answer, 1}))
        answer++;
    return download_check_end(&download, &error);
}

Test(download, an_answer_without_its_end_is_taken_up_after_the_last_whole_frame)
{
    cr_assert_not(call("/logs?frames=true", "text 2 a\n1\nmissing 70 b\ntext 2 c\n2"));
    cr_assert(download_is_worth_retrying(&download, &error, 1));
    cr_assert(call("/logs?frames=true&cursor=b", "text 2 c\n2\nmissing 7 d\nend 0 -\n"));
    cr_assert_str_eq(shown->str, "1\n?2\n?");
    cr_assert_eq(download.missing_bytes, 77);
}

Test(download, without_cursors_it_reads_again_from_the_start_until_the_node_gives_some)
{
    cr_assert_not(call("/logs?frames=true", "text 2 -\nab"));
    cr_assert_not(call("/logs?frames=true", "text 1 x\na"));
    cr_assert_not(call("/logs?frames=true", "text 3 y\nabc"));
    cr_assert(call("/logs?frames=true&cursor=y", "text 1 z\ndend 0 -\n"));
    cr_assert_str_eq(shown->str, "abcd");
}

Test(download, a_node_that_ignores_the_cursor_repeats_nothing)
{
    cr_assert_not(call("/logs?frames=true", "text 2 x\nab"));
    cr_assert_not(call("/logs?frames=true&cursor=x", "text 3 -\nabcend 0 -\n"));
    cr_assert_not(download_is_worth_retrying(&download, &error, 1));
    cr_assert_str_eq(shown->str, "ab");
}

Test(download, what_is_not_a_frame_fails_for_good)
{
    cr_assert_not(call("/logs?frames=true", "text -1 x\nend 0 -\n"));
    cr_assert_not(download_is_worth_retrying(&download, &error, 1));
}
