#include "agent/keeper/data/journal.h"
#include "base/log.h"
#include "support/folder.h"
#include "support/server.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/resource.h>

TestSuite(agent_journal, .timeout = 120);

static struct journal *journal;
static struct error error;

static void collect(void *all, struct bytes record)
{
    g_string_append_len(all, record.data, (gssize)record.length);
    g_string_append_c(all, ';');
}

/* Returns its records. */
static const char *reopen(void)
{
    journal_close(journal);
    g_autoptr(GString) all = g_string_new(NULL);
    journal = journal_open(folder_path("journal"), collect, all, &error);
    cr_assert(journal, "%s", error.message);
    return textf("%s", all->str);
}

static bool put(const char *record)
{
    journal_add(journal, (struct bytes){record, strlen(record)});
    return journal_write(journal, &error);
}

Test(agent_journal, damage_at_any_byte_costs_only_the_records_from_there_on)
{
    enum { FIRST_AT = 16, SECOND_AT = FIRST_AT + 8 + 3, END = SECOND_AT + 8 + 3 };
    log_threshold = LOG_LEVEL_ERROR;
    reopen();
    cr_assert(put("one") && put("two"));
    g_autofree char *whole = NULL;
    cr_assert(g_file_get_contents(folder_path("journal"), &whole, NULL, NULL));

    for (int at = FIRST_AT; at < END; at++) {
        const char *kept = at < SECOND_AT ? "" : "one;";
        cr_assert(g_file_set_contents(folder_path("journal"), whole, at, NULL));
        cr_assert_str_eq(reopen(), kept);

        whole[at] ^= 0x40;
        cr_assert(g_file_set_contents(folder_path("journal"), whole, END, NULL));
        whole[at] ^= 0x40;
        cr_assert_str_eq(reopen(), kept);
        cr_assert(put("new"));
        cr_assert_str_eq(reopen(), textf("%snew;", kept));
    }
}

Test(agent_journal, a_record_that_did_not_fit_is_written_once_there_is_room)
{
    reopen();
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, before.rlim_max});
    bool was_written = put("one");
    setrlimit(RLIMIT_FSIZE, &before);
    cr_assert_not(was_written || journal_is_synced(journal));
    cr_assert(put("two") && journal_sync(journal, &error) && journal_is_synced(journal));
    cr_assert_str_eq(reopen(), "one;two;");
}

Test(agent_journal, one_of_a_later_format_is_refused_and_left_alone)
{
    const char *path = folder_write("journal", "berth journal 2\nwho knows");
    cr_assert_null(journal_open(path, collect, NULL, &error));
    cr_assert(strstr(error.message, "newer release"));
    cr_assert_str_eq(folder_read(path), "berth journal 2\nwho knows");
}
