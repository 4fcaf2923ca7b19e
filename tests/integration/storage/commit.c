/* The store's own operations, against a real Redis. */
#include <stdatomic.h>
#include <string.h>

#include "storage/log/commit.h"
#include "storage/log/read.h"
#include "storage/messages/inbox.h"
#include "storage/snapshot/scan.h"
#include "support/redis.h"
#include "support/wait.h"

static struct redis *redis;
static struct store_connection connection;
static struct store_position head;
static struct error error;

static struct store_meta read_meta(void)
{
    struct store_meta read;
    cr_assert(store_meta_read(&connection, &read, &error), "%s", error.message);
    return read;
}

static void open_store(void)
{
    redis = redis_start(WORDS("--appendfsync", "no"));
    connection.store = store_open(&(struct store_config){redis->url}, &error);
    cr_assert(store_connect(&connection, &error) && store_meta_create(&connection, &error), "%s", error.message);
    head = read_meta().head;
}

TestSuite(store_commit, .init = open_store, .timeout = 120);

static void put(GString *draft, const char *kind, const char *key, const char *value)
{
    store_entry_put_record(
        draft, &(struct store_record){kind, store_word(key), value ? store_word(value) : (struct bytes){0}});
}

static GString *draft_of(const char *value)
{
    GString *draft = g_string_new(NULL);
    put(draft, "things", "key", value);
    return draft;
}

/* Takes the draft. Moves `head` if it is committed. */
static enum store_outcome send_commit(GString *draft, uint64_t leadership, struct store_commit commit)
{
    commit.entry = store_entry_seal(draft, commit.expected_head, leadership, false);
    enum store_outcome outcome;
    cr_assert(store_commit(&connection, &commit, &outcome, &error), "%s", error.message);
    if (outcome == STORE_COMMITTED && commit.entry->position.sequence > head.sequence)
        head = commit.entry->position;
    store_entry_free(commit.entry);
    return outcome;
}

static enum store_outcome commit_at(struct store_position at, uint64_t leadership, const char *value)
{
    return send_commit(draft_of(value), leadership, (struct store_commit){at, .lease = STORE_LEASE_TAKE});
}

static const char *stored_value(void)
{
    return redis_call(redis, "HGET {berth}:records:things key");
}

Test(store_commit, one_that_is_sent_again_is_applied_once_even_under_a_later_leader)
{
    struct store_position start = head;
    cr_assert_eq(commit_at(start, 1, "first"), STORE_COMMITTED);
    cr_expect_eq(commit_at(start, 1, "first"), STORE_COMMITTED);
    cr_assert_eq(commit_at(head, 2, "second"), STORE_COMMITTED);
    cr_expect_eq(commit_at(start, 1, "first"), STORE_COMMITTED);
    cr_expect_str_eq(stored_value(), "second");
    cr_expect_eq(read_meta().head.sequence, 2);
}

Test(store_commit, an_overtaken_leader_is_fenced_and_changes_nothing)
{
    commit_at(head, 1, "first");
    struct store_position stale = head;
    commit_at(head, 2, "second");
    cr_expect_eq(commit_at(stale, 1, "late"), STORE_FENCED);
    cr_expect_eq(commit_at((struct store_position){1, 2}, 1, "forked"), STORE_FENCED);

    enum store_outcome outcome;
    cr_assert(store_commit(&connection, &(struct store_commit){stale}, &outcome, &error));
    cr_expect_eq(outcome, STORE_FENCED);
    cr_expect_str_eq(stored_value(), "second");
}

Test(store_commit, a_claim_succeeds_only_once_the_lease_is_free)
{
    commit_at(head, 1, "first");
    redis_call(redis, "PEXPIRE {berth}:leader 600000");
    cr_expect_eq(send_commit(draft_of("claimed"), 2, (struct store_commit){head, .lease = STORE_LEASE_CLAIM}),
                 STORE_LEASED);
    send_commit(draft_of("last"), 1, (struct store_commit){head, .lease = STORE_LEASE_FREE});
    cr_expect_eq(read_meta().lease_ms, 0);
    cr_expect_eq(send_commit(draft_of("claimed"), 2, (struct store_commit){head, .lease = STORE_LEASE_CLAIM}),
                 STORE_COMMITTED);
}

Test(store_commit, a_trimmed_log_is_a_gap_to_its_reader_and_leaves_an_old_commits_outcome_unknown)
{
    struct store_position start = head;
    commit_at(head, 1, "first");
    send_commit(draft_of("second"), 2, (struct store_commit){head, .trim_below = 2});
    cr_expect_eq(commit_at(start, 1, "first"), STORE_FORGOTTEN);

    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(store_entry_free);
    bool broken = false;
    cr_assert(store_log_read(&connection, &start, 0, entries, &broken, &error));
    cr_expect(broken && entries->len == 0);
}

Test(store_commit, records_apply_in_order_however_many_there_are)
{
    GString *draft = draft_of("deleted later");
    for (unsigned i = 0; i < 10000; i++)
        put(draft, "many", STORE_NUMBER(i).data, "value");
    put(draft, "things", "key", NULL);
    put(draft, "things", "other", NULL);
    put(draft, "things", "other", "made again");
    cr_assert_eq(send_commit(draft, 1, (struct store_commit){head}), STORE_COMMITTED);
    cr_expect_str_eq(redis_call(redis, "HLEN {berth}:records:many"), "10000");
    cr_expect_str_eq(redis_call(redis, "HGETALL {berth}:records:things"), "other\nmade again\n");
}

Test(store_commit, it_goes_through_when_redis_is_full_or_has_forgotten_the_script)
{
    commit_at(head, 1, "first");
    redis_call(redis, "CONFIG SET maxmemory 1");
    redis_call(redis, "SCRIPT FLUSH");
    cr_expect_eq(commit_at(head, 1, "second"), STORE_COMMITTED);
}

/* An entry in the log that the head had not moved to would stand in the way of every later commit. */
Test(store_commit, one_that_an_acl_denies_in_part_writes_nothing_and_can_be_sent_again)
{
    redis_call(redis, "ACL SETUSER default -hdel");
    struct store_commit commit = {head, store_entry_seal(draft_of(NULL), head, 1, false)};
    enum store_outcome outcome;
    cr_assert_not(store_commit(&connection, &commit, &outcome, &error));
    cr_expect_not_null(strstr(error.message, "NOPERM HDEL"), "%s", error.message);
    cr_expect_str_eq(redis_call(redis, "XLEN {berth}:log"), "0");
    store_entry_free(commit.entry);

    redis_call(redis, "ACL SETUSER default +hdel");
    cr_assert(store_connect(&connection, &error));
    cr_expect_eq(commit_at(head, 1, NULL), STORE_COMMITTED);
}

/* A follower posts refused writes again, so one that had arrived would be applied twice. */
Test(store_commit, a_forwarded_write_that_redis_refuses_is_not_in_the_inbox)
{
    redis_call(redis, "ACL SETUSER default -pexpire");
    g_autoptr(GPtrArray) writes = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(writes, g_bytes_new_static("write", strlen("write")));
    cr_assert_not(store_inbox_post(&connection, 1, writes, &error));
    cr_expect(connection.refused);
    cr_expect_str_eq(redis_call(redis, "LLEN {berth}:inbox:1"), "0");
}

Test(store_commit, a_sequence_too_large_for_lua_to_print_is_kept_exactly)
{
    redis_call(redis, "HSET {berth}:meta sequence 100000000000000");
    head = read_meta().head;
    cr_assert_eq(commit_at(head, INT64_MAX, "first"), STORE_COMMITTED);
    struct store_position position = read_meta().head;
    cr_expect(position.sequence == 100000000000001 && position.leadership == INT64_MAX);
}

static bool loads(void)
{
    struct store_snapshot *snapshot = store_snapshot_read(&connection, "", &error);
    bool loaded = snapshot != NULL;
    store_snapshot_free(snapshot);
    return loaded;
}

static void expect_loss_named(void)
{
    cr_expect(!loads() && strstr(error.message, "has lost records"), "%s", error.message);
}

Test(store_commit, records_that_commits_delete_or_replace_are_not_missed_and_a_lost_hash_is)
{
    commit_at(head, 1, "first");
    commit_at(head, 1, NULL);
    commit_at(head, 1, NULL);
    cr_expect(loads(), "%s", error.message);
    commit_at(head, 1, "second");
    commit_at(head, 1, "third");
    cr_expect(loads(), "%s", error.message);
    redis_call(redis, "DEL {berth}:records:things");
    expect_loss_named();
}

Test(store_commit, a_lost_set_of_kinds_does_not_load_as_an_empty_store)
{
    commit_at(head, 1, "first");
    redis_call(redis, "DEL {berth}:kinds");
    expect_loss_named();
}

Test(store_commit, after_a_release_that_keeps_no_counts_has_led_the_store_loads_and_is_counted_afresh)
{
    commit_at(head, 1, "first");
    redis_call(redis, "HDEL {berth}:records:things key");
    redis_call(redis, "HSET {berth}:records:others key value");
    redis_call(redis, "SADD {berth}:kinds others");
    redis_call(redis, "HINCRBY {berth}:meta sequence 1");
    cr_expect(loads(), "%s", error.message);

    send_commit(g_string_new(NULL), 2, (struct store_commit){read_meta().head});
    cr_expect(loads(), "%s", error.message);
    redis_call(redis, "DEL {berth}:records:others");
    expect_loss_named();
}

Test(store_commit, one_that_is_too_large_for_the_log_is_made_whole_and_breaks_off_its_readers)
{
    enum { MIB = 1 << 20, COUNT = STORE_LOG_ENTRY_BYTES_MAX / MIB + 1 };
    cr_assert_str_eq(redis_call(redis, "CONFIG SET proto-max-bulk-len 48mb client-query-buffer-limit 48mb"), "OK");
    g_autofree char *value = g_strnfill(MIB, 'x');
    GString *draft = g_string_new(NULL);
    for (unsigned key = 0; key < COUNT; key++)
        put(draft, "large", STORE_NUMBER(key).data, value);
    struct store_position start = head;
    cr_assert_eq(send_commit(draft, 1, (struct store_commit){head}), STORE_COMMITTED);
    cr_expect_eq(commit_at(start, 1, "sent again"), STORE_COMMITTED);

    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(store_entry_free);
    bool broken = false;
    cr_assert(store_log_read(&connection, &start, 0, entries, &broken, &error));
    cr_expect(broken && entries->len == 0);
    struct store_snapshot *snapshot = store_snapshot_read(&connection, "", &error);
    cr_assert_not_null(snapshot, "%s", error.message);
    cr_expect_eq(snapshot->records->len, COUNT);
    store_snapshot_free(snapshot);
}

enum { WINDOW = 20000 };

struct reader {
    struct store_snapshot *snapshot;
    atomic_bool is_done;
};

static void *read_snapshot(void *context)
{
    struct reader *reader = context;
    struct store_connection own = {connection.store};
    struct error failure;
    reader->snapshot = store_connect(&own, &failure) ? store_snapshot_read(&own, "", &failure) : NULL;
    store_disconnect(&own);
    reader->is_done = true;
    return NULL;
}

/* After commit N the keys are the WINDOW numbers from N on. */
Test(store_commit, a_snapshot_of_a_store_that_is_being_written_is_the_state_after_one_commit)
{
    GString *draft = g_string_new(NULL);
    for (unsigned key = 1; key <= WINDOW; key++)
        put(draft, "window", STORE_NUMBER(key).data, "value");
    send_commit(draft, 1, (struct store_commit){head});

    struct reader reader = {0};
    GThread *thread = g_thread_new("reader", read_snapshot, &reader);
    while (!reader.is_done) {
        draft = g_string_new(NULL);
        put(draft, "window", STORE_NUMBER(head.sequence).data, NULL);
        put(draft, "window", STORE_NUMBER(head.sequence + WINDOW).data, "value");
        send_commit(draft, 1, (struct store_commit){head});
    }
    g_thread_join(thread);

    cr_assert_not_null(reader.snapshot);
    cr_assert_eq(reader.snapshot->records->len, WINDOW);
    uint64_t first = reader.snapshot->meta.head.sequence, strays = 0;
    for (guint i = 0; i < WINDOW; i++)
        strays += g_ascii_strtoull(g_array_index(reader.snapshot->records, struct store_record, i).key.data, NULL, 10) -
                      first >=
                  WINDOW;
    cr_expect_eq(strays, 0);
    store_snapshot_free(reader.snapshot);
}
