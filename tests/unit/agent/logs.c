#include "agent/logs/reader.h"
#include "agent/logs/writer.h"
#include "base/output_frame.h"
#include "base/units.h"
#include "support/folder.h"
#include "support/server.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(agent_logs, .timeout = 120);

static struct log_writer writer;
static struct log_summary summary;

static void begin(int64_t cap_bytes)
{
    log_writer_init(&writer, folder_root(), "a", &summary, cap_bytes);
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

static const struct log_query IN_FRAMES = {true, true, -1, .follow = true, .in_frames = true};
static char last_cursor[OUTPUT_CURSOR_SIZE];

/* The text of frames, with "[N]" where N bytes are missing. */
static const char *unframe(const char *frames)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct output_frame frame;
    for (struct bytes rest = {frames, strlen(frames)}; rest.length > 0;) {
        cr_assert_eq(output_frame_read(&rest, &frame), OUTPUT_FRAME_WHOLE);
        if (frame.text)
            g_string_append_len(text, frame.text, frame.byte_count);
        else
            g_string_append_printf(text, "[%" PRId64 "]", frame.byte_count);
        g_strlcpy(last_cursor, frame.cursor, sizeof last_cursor);
    }
    return textf("%s", text->str);
}

/* Says so many lines of ten bytes on stdout, and returns them. */
static const char *say_lines(int count)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (int line = 0; line < count; line++)
        g_string_append_printf(all, "%09d\n", line);
    for (size_t at = 0; at < all->len; at += 7777)
        log_writer_append(&writer, LOG_STDOUT, all->str + at, MIN(7777, all->len - at));
    return textf("%s", all->str);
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

Test(agent_logs, under_a_cap_each_stream_keeps_its_own_start_and_newest_bytes)
{
    begin(100000);
    say(LOG_STDERR, "the cause\n");
    const char *all = say_lines(100000);
    cr_assert(g_str_equal(tail(-1), textf("the cause\n%.25000s%s", all, all + 925000)));
    cr_assert(g_str_equal(unframe(read_all(IN_FRAMES)), textf("the cause\n%.25000s[900000]%s", all, all + 925000)));
    cr_assert(g_str_equal(tail(7000), all + 930000));
    cr_assert(g_str_equal(tail(7501), textf("%.10s%s", all + 24990, all + 925000)));
}

Test(agent_logs, a_stream_as_long_as_its_cap_is_whole)
{
    begin(1000);
    const char *all = say_lines(100);
    cr_assert_str_eq(unframe(read_all(IN_FRAMES)), all);
}

static int64_t stdout_disk_bytes(void)
{
    struct stat status;
    cr_assert_eq(stat(folder_path("a.stdout"), &status), 0);
    return status.st_blocks * 512;
}

Test(agent_logs, a_cut_frees_the_disk_and_what_follows_it_is_kept)
{
    enum { KEPT = 40960, NEWEST = KEPT / 4 * 3, KEPT_ON_DISK_MAX = 2 * KEPT };
    begin(UNITS_BYTES_MAX);
    const char *all = say_lines(100000);
    cr_assert_eq(log_writer_cut(&writer, KEPT), 1000000 - KEPT);
    cr_assert(stdout_disk_bytes() < KEPT_ON_DISK_MAX && summary.largest_bytes == KEPT);
    say_lines(100000);
    const char *newest = all + 1000000 - NEWEST;
    cr_assert(g_str_equal(unframe(read_all(IN_FRAMES)), textf("%.*s[959040]%s%s", KEPT / 4, all, newest, all)));
}

Test(agent_logs, a_log_that_has_wrapped_under_its_cap_can_be_cut_after_its_end)
{
    enum { KEPT = 40960, NEWEST = KEPT / 4 * 3, KEPT_ON_DISK_MAX = 2 * KEPT };
    begin(300000);
    const char *all = say_lines(100000);
    log_writer_close(&writer);
    log_writer_reopen(&writer, folder_root(), "a", &summary);
    cr_assert_eq(log_writer_cut(&writer, KEPT), 300000 - KEPT);
    cr_assert_lt(stdout_disk_bytes(), KEPT_ON_DISK_MAX);
    cr_assert(g_str_equal(tail(-1), textf("%.*s%s", KEPT / 4, all, all + 1000000 - NEWEST)));
}

Test(agent_logs, the_streams_stay_in_order_however_many_turns_they_take)
{
    enum { LINES = 40000 };
    begin(UNITS_BYTES_MAX);
    g_autoptr(GString) all = g_string_new(NULL);
    for (int line = 0; line < LINES; line++) {
        g_string_append_printf(all, "%09d\n", line);
        say(line % 2 ? LOG_STDERR : LOG_STDOUT, all->str + all->len - 10);
    }
    cr_assert(g_str_equal(tail(-1), all->str));
    cr_assert(g_str_equal(tail(LINES - 1), all->str + 10));
}

Test(agent_logs, a_read_goes_on_from_a_cursor_whatever_its_tail)
{
    begin(1024);
    say(LOG_STDOUT, "1\n");
    say(LOG_STDERR, "2\n");
    struct log_query query = IN_FRAMES;
    query.tail_lines = 0;
    cr_assert_str_eq(unframe(read_all(query)), "");
    say(LOG_STDERR, "3\n");
    say(LOG_STDOUT, "4\n");
    struct log_reader *reader = log_reader_new(folder_root(), "a", query);
    cr_assert_not(log_reader_seek(reader, "1.2.3") || log_reader_seek(reader, "0.0.7.0"));
    cr_assert(log_reader_seek(reader, last_cursor));
    cr_assert_str_eq(unframe(read_on(reader, 1000)), "3\n4\n");
    log_reader_free(reader);
}

Test(agent_logs, output_that_the_disk_refused_is_reported_once)
{
    cr_assert_eq(symlink("/dev/full", folder_path("a.stdout")), 0);
    begin(1024);
    say(LOG_STDOUT, "lost\n");
    say(LOG_STDERR, "kept\n");
    struct log_reader *reader = log_reader_new(folder_root(), "a", IN_FRAMES);
    log_reader_set_dropped(reader, summary.dropped_bytes);
    cr_assert_str_eq(unframe(read_on(reader, 1000)), "kept\n[5]");
    cr_assert_str_eq(unframe(read_on(reader, 1000)), "");
    log_reader_free(reader);
}

Test(agent_logs, what_is_removed_under_a_reader_is_missing)
{
    begin(1024);
    say(LOG_STDOUT, "abcdef");
    struct log_reader *reader = log_reader_new(folder_root(), "a", IN_FRAMES);
    g_autoptr(GString) first = g_string_new(NULL);
    cr_assert_not(log_reader_read(reader, first, OUTPUT_FRAME_LINE_MAX + 1));
    log_files_remove(folder_root(), "a");
    cr_assert_str_eq(unframe(read_on(reader, 1000)), "[6]");
    log_reader_free(reader);
}

Test(agent_logs, a_file_of_the_first_format_is_read_with_its_gap)
{
    /* A cap of 4 bytes, and an end at 6. */
    static const char file[] = "berthlg1\4\0\0\0\0\0\0\0\6\0\0\0\0\0\0\0abcdef";
    cr_assert(g_file_set_contents(folder_path("a.stdout"), file, sizeof file - 1, NULL));
    cr_assert_str_eq(unframe(read_all(IN_FRAMES)), "[2]cdef");
    log_writer_reopen(&writer, folder_root(), "a", &summary);
    cr_assert_eq(log_writer_cut(&writer, 0), 0);
    cr_assert_str_eq(tail(1), "cdef");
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
    cr_assert_str_eq(read_on(follower, 3), "hij");
    log_reader_free(follower);
}

Test(agent_logs, a_file_that_is_not_a_log_reads_as_empty)
{
    folder_write("a.stdout", "some text that is longer than a header would be");
    cr_assert_str_eq(tail(-1), "");
}
