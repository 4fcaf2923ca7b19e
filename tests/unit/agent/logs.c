#include "agent/logs/reader.h"
#include "agent/logs/writer.h"
#include "support/folder.h"
#include "support/server.h"

#include <criterion/criterion.h>

TestSuite(agent_logs, .timeout = 120);

static struct log_writer writer;

static void begin(int64_t cap_bytes)
{
    log_writer_init(&writer, folder_root(), "a", cap_bytes);
}

static void say(enum log_file stream, const char *text)
{
    log_writer_append(&writer, stream, text, strlen(text));
}

/* To the end, in pieces of at most `step` bytes. */
static const char *read_on(struct log_reader *reader, size_t step)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (!log_reader_read(reader, text, text->len + step))
        continue;
    return textf("%s", text->str);
}

static const char *read_all(struct log_query query)
{
    struct log_reader *reader = log_reader_new(folder_root(), "a", query);
    const char *text = read_on(reader, 1000);
    log_reader_free(reader);
    return text;
}

static const char *tail(int64_t lines)
{
    return read_all((struct log_query){true, true, lines});
}

Test(agent_logs, a_silent_task_has_no_files_and_reads_as_empty)
{
    begin(1024);
    log_writer_close(&writer);
    cr_assert_str_eq(tail(-1), "");
    cr_assert_str_eq(tail(3), "");
    g_autoptr(GDir) folder = g_dir_open(folder_root(), 0, NULL);
    cr_assert_null(g_dir_read_name(folder));
}

Test(agent_logs, both_streams_read_in_the_order_in_which_they_came)
{
    begin(1024);
    say(LOG_STDERR, "1\n");
    say(LOG_STDOUT, "2\n");
    say(LOG_STDOUT, "3\n");
    say(LOG_STDERR, "4\n");
    say(LOG_STDOUT, "5\n");
    cr_assert_str_eq(tail(-1), "1\n2\n3\n4\n5\n");
    cr_assert_str_eq(read_all((struct log_query){.with_stdout = true, .tail_lines = -1}), "2\n3\n5\n");
    cr_assert_str_eq(read_all((struct log_query){.with_stderr = true, .tail_lines = 1}), "4\n");
}

Test(agent_logs, a_tail_counts_lines_as_the_program_of_that_name_does)
{
    begin(1024);
    say(LOG_STDOUT, "one\n\nth");
    say(LOG_STDERR, "ree\n");
    cr_assert_str_eq(tail(0), "");
    cr_assert_str_eq(tail(1), "three\n");
    cr_assert_str_eq(tail(2), "\nthree\n");
    cr_assert_str_eq(tail(99), "one\n\nthree\n");
    say(LOG_STDOUT, "unfinished");
    cr_assert_str_eq(tail(1), "unfinished");
    cr_assert_str_eq(tail(2), "three\nunfinished");
}

Test(agent_logs, each_stream_keeps_its_own_newest_bytes)
{
    enum { CAP = 100000, LINES = 100000, WIDTH = 10 };
    begin(CAP);
    say(LOG_STDERR, "the cause\n");
    g_autoptr(GString) all = g_string_new(NULL);
    for (int line = 0; line < LINES; line++)
        g_string_append_printf(all, "%09d\n", line);
    for (size_t at = 0; at < all->len; at += 7777)
        log_writer_append(&writer, LOG_STDOUT, all->str + at, MIN(7777, all->len - at));
    cr_assert(g_str_equal(tail(-1), textf("the cause\n%s", all->str + all->len - CAP)));
    cr_assert(g_str_equal(tail(9000), all->str + all->len - (size_t)9000 * WIDTH));
}

Test(agent_logs, a_follower_gets_each_byte_once_and_a_plain_read_stops_where_it_began)
{
    begin(1024);
    struct log_reader *follower = log_reader_new(folder_root(), "a", (struct log_query){true, true, -1, true});
    struct log_reader *plain = log_reader_new(folder_root(), "a", (struct log_query){true, true, -1});
    cr_assert_str_eq(read_on(follower, 1), "");
    say(LOG_STDOUT, "ab");
    cr_assert_str_eq(read_on(follower, 1), "ab");
    cr_assert_str_eq(read_on(plain, 1), "ab");
    say(LOG_STDERR, "c");
    say(LOG_STDOUT, "d");
    cr_assert_str_eq(read_on(follower, 1), "cd");
    cr_assert_str_eq(read_on(plain, 1), "");
    log_reader_free(follower);
    log_reader_free(plain);
}

Test(agent_logs, a_follower_that_falls_behind_skips_to_what_is_kept)
{
    begin(4);
    say(LOG_STDOUT, "abcd");
    struct log_reader *follower = log_reader_new(folder_root(), "a", (struct log_query){true, true, -1, true});
    g_autoptr(GString) first = g_string_new(NULL);
    cr_assert_not(log_reader_read(follower, first, 1));
    say(LOG_STDOUT, "efghij");
    cr_assert_str_eq(read_on(follower, 3), "ghij");
    log_reader_free(follower);
}

Test(agent_logs, a_file_that_is_not_a_log_reads_as_empty)
{
    folder_write("a.stdout", "some text that is longer than a header would be");
    cr_assert_str_eq(tail(-1), "");
}
