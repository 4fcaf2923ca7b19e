#include <criterion/criterion.h>
#include <string.h>

#include "storage/snapshot/archive.h"

TestSuite(store_archive, .timeout = 120);

static void add(struct store_snapshot *snapshot, const char *kind, const char *key, const char *value)
{
    store_snapshot_add(snapshot,
                       &(struct store_record){kind, store_word(key), value ? store_word(value) : (struct bytes){0}});
}

static GString *sample(void)
{
    struct store_snapshot *snapshot = store_snapshot_new();
    snapshot->meta = (struct store_meta){"c1", .head.sequence = 7};
    add(snapshot, "tasks", "b", "old");
    add(snapshot, "jobs", "gone", "x");
    add(snapshot, "tasks", "a", "1");
    add(snapshot, "tasks", "b", "new");
    add(snapshot, "jobs", "gone", NULL);
    store_snapshot_compact(snapshot);
    g_autoptr(GBytes) archive = store_archive_encode(snapshot, 1234);
    store_snapshot_free(snapshot);
    return g_string_new_len(g_bytes_get_data(archive, NULL), (gssize)g_bytes_get_size(archive));
}

Test(store_archive, it_holds_the_newest_of_each_record_and_none_that_was_deleted)
{
    g_autoptr(GString) archive = sample();
    struct error error;
    int64_t taken_at_ms;
    struct store_snapshot *snapshot = store_archive_decode(bytes_of(archive), &taken_at_ms, &error);
    cr_assert_not_null(snapshot, "%s", error.message);
    cr_expect_str_eq(snapshot->meta.cluster, "c1");
    cr_expect(snapshot->meta.head.sequence == 7 && taken_at_ms == 1234);
    cr_assert_eq(snapshot->records->len, 2);
    cr_expect_str_eq(g_array_index(snapshot->records, struct store_record, 1).value.data, "new");
    store_snapshot_free(snapshot);
}

Test(store_archive, numbered_keys_are_in_order_and_long_ones_that_begin_alike_stay_apart)
{
    g_autofree char *long_key = g_strnfill(300, 'k');
    g_autofree char *longer_key = g_strnfill(301, 'k');
    const char *keys[] = {"a-9", "a-10", "a-very-long-name-1", "a-very-long-name-2", long_key, longer_key};
    struct store_snapshot *snapshot = store_snapshot_new();
    for (size_t at = 2 * G_N_ELEMENTS(keys); at-- > 0;)
        add(snapshot, "jobs", keys[at % G_N_ELEMENTS(keys)], at < G_N_ELEMENTS(keys) ? "new" : "old");
    store_snapshot_compact(snapshot);
    cr_assert_eq(snapshot->records->len, G_N_ELEMENTS(keys));
    for (guint at = 0; at < snapshot->records->len; at++) {
        cr_expect_str_eq(g_array_index(snapshot->records, struct store_record, at).key.data, keys[at]);
        cr_expect_str_eq(g_array_index(snapshot->records, struct store_record, at).value.data, "new");
    }
    store_snapshot_free(snapshot);
}

Test(store_archive, every_cut_every_flipped_bit_and_any_addition_is_refused)
{
    g_autoptr(GString) archive = sample();
    struct error error;
    int64_t taken_at_ms;
    for (size_t at = 0; at < archive->len; at++) {
        cr_assert_null(store_archive_decode((struct bytes){archive->str, at}, &taken_at_ms, &error));
        for (int bit = 0; bit < 8; bit++) {
            ((unsigned char *)archive->str)[at] ^= 1U << bit;
            cr_assert_null(store_archive_decode(bytes_of(archive), &taken_at_ms, &error));
            ((unsigned char *)archive->str)[at] ^= 1U << bit;
        }
    }
    cr_assert_null(store_archive_decode(bytes_of(g_string_append_c(archive, '\n')), &taken_at_ms, &error));
    cr_expect_not_null(strstr(error.message, "damaged"));
}

Test(store_archive, another_file_and_a_newer_format_are_named_as_such)
{
    struct error error;
    int64_t taken_at_ms;
    cr_assert_null(store_archive_decode(store_word("REDIS0010"), &taken_at_ms, &error));
    cr_expect_not_null(strstr(error.message, "not a Berth backup"));
    cr_assert_null(store_archive_decode(store_word("berth-backup 99\n"), &taken_at_ms, &error));
    cr_expect_not_null(strstr(error.message, "newer format 99"));
}
