/* Every release must open a store and a backup of each earlier format. A format's fixtures were written by the first
 * build that had it, and are never written again: answers.json holds what that build answered, by path. */
#include "integration/replica/common.h"
#include "service/model/model.h"
#include "service/model/queue/queue.h"
#include "service/model/record/record.h"
#include "service/replica/backup.h"
#include "service/replica/core/records.h"
#include "storage/log/entry.h"
#include "support/expect.h"

#define FORMAT_1 BERTH_SOURCE_DIR "/tests/fixtures/format-1"
#define FORMAT_2 BERTH_SOURCE_DIR "/tests/fixtures/format-2"

/* Of the user in format 1, and good nowhere else. */
static const char fixture_token[] = "berth_580bc5c35d480541590752566b73b0d62149f69071142656";

TestSuite(format_1, .timeout = 120);
TestSuite(format_2, .timeout = 120);

/* A later release may add fields. */
static void expect_within(const cJSON *old, const cJSON *now, const char *where)
{
    if (cJSON_IsObject(old)) {
        JSON_EACH(member, old)
            expect_within(member, cJSON_GetObjectItemCaseSensitive(now, member->string),
                          textf("%s.%s", where, member->string));
    } else if (cJSON_IsArray(old) && cJSON_GetArraySize(old) == cJSON_GetArraySize(now)) {
        const cJSON *item_now = json_first(now);
        for (const cJSON *item = old->child; item; item = item->next, item_now = item_now->next)
            expect_within(item, item_now, where);
    } else if (!cJSON_Compare(old, now, true)) {
        cr_assert_fail("%s was %s, and is %s", where, cJSON_Print(old), now ? cJSON_Print(now) : "missing");
    }
}

static struct test_server *start_on(const char *data_dir)
{
    return test_server_start(WORDS("--data-dir", data_dir, "--keep-finished", "36500d"));
}

static void expect_answers(const struct test_server *server, const cJSON *answers)
{
    cr_assert_not_null(json_first(answers));
    JSON_EACH(answer, answers)
        expect_within(answer, server_get(server, answer->string), answer->string);
}

/* From 1 on, without a gap, in the order of submission. Returns the next. */
static int64_t expect_numbered(const struct test_server *server, const cJSON *job)
{
    if (!job)
        return 1;
    int64_t number = expect_numbered(server, job->next);
    expect_like(server_get(server, textf("/v1/jobs/%" G_GINT64_FORMAT, number)),
                textf("{'id': '%s'}", text_at(job, "id")));
    bool is_sweep = !json_get_bool(job, "gang") && g_str_equal(text_at(job, "kind"), "batch");
    return number + (is_sweep ? json_get_integer(job, "count", 0) : 1);
}

static void expect_format_1(const char *data_dir, bool is_restored)
{
    struct test_server *server = start_on(data_dir);
    g_autoptr(cJSON) answers = cJSON_Parse(folder_read(FORMAT_1 "/answers.json"));
    /* One of the fixture's two GPUs is disabled, and that release counted it as capacity. */
    cJSON_SetNumberHelper((cJSON *)json_at(json_get(answers, "/v1/cluster"), "capacity.gpu"), 1);
    expect_answers(server, answers);
    if (is_restored) {
        cr_expect_eq(server_ask(server, .path = "/v1/jobs", .token = fixture_token)->status, 401);
        server_call(server, "POST", "/v1/tokens/1afc740ed2f78ee3/resume", NULL);
    }
    cr_expect_eq(server_ask(server, .path = "/v1/jobs", .token = fixture_token)->status, 200);
    cr_expect_gt(expect_numbered(server, json_at(server_get(server, "/v1/jobs"), "items.0")), 1);
    submit_patiently(server, "new");
    test_server_stop(server);
}

static const char *copy_data_dir(const char *fixtures)
{
    const char *original = textf("%s/server", fixtures), *copy = folder_path("data");
    cr_assert_eq(process_wait(process_start("cp", WORDS("cp", "-r", "--no-preserve=mode", original, copy), NULL)), 0);
    return copy;
}

/* Returns the data directory. */
static const char *restore_backup(const char *fixtures)
{
    g_autofree char *data = NULL;
    size_t length;
    cr_assert(g_file_get_contents(textf("%s/backup", fixtures), &data, &length, NULL));
    struct store_config config = {.data_dir = folder_path("data")};
    struct error error;
    cr_assert(backup_restore(&config, (struct bytes){data, length}, &(struct backup_summary){0}, &error), "%s",
              error.message);
    return config.data_dir;
}

struct search {
    const struct store_record *stored;
    bool is_found;
};

/* A later release may add fields. */
static void compare_if_same_key(void *context, const struct record *record)
{
    struct search *search = context;
    const struct store_record *stored = search->stored;
    if (!g_str_equal(record_kind_name(record->kind), stored->kind) || record->key.length != stored->key.length ||
        memcmp(record->key.data, stored->key.data, stored->key.length) != 0)
        return;
    search->is_found = true;
    struct codec_reader old = codec_read(stored->value);
    for (const char *from = old.rest.data; codec_next(&old); from = old.rest.data)
        cr_expect(memmem(record->value.data, record->value.length, from, (size_t)(old.rest.data - from)),
                  "%s/%.*s has lost its field %u", stored->kind, (int)stored->key.length, stored->key.data, old.tag);
}

/* What a commit has stored must be written the same again. The parts of uploads are never in memory. */
static void expect_kept(struct model *model, const GArray *records)
{
    for (guint i = 0; i < records->len; i++) {
        struct search search = {&g_array_index(records, struct store_record, i)};
        if (search.stored->value.length == 0 || record_kind_find(search.stored->kind) == RECORD_UPLOAD_PART)
            continue;
        record_each(model, compare_if_same_key, &search);
        cr_expect(search.is_found, "%s/%.*s is lost", search.stored->kind, (int)search.stored->key.length,
                  search.stored->key.data);
    }
}

/* During an upgrade, a newer follower applies an older leader's log. */
static struct model *follow_log(const char *fixtures)
{
    struct error error;
    struct store_connection connection = {
        store_open(&(struct store_config){.data_dir = copy_data_dir(fixtures)}, &error)};
    WAIT_UNTIL(store_connect(&connection, &error));
    g_autoptr(redisReply) log = store_call(&connection, &error, "XRANGE {berth}:log - +");
    store_disconnect(&connection);
    store_close(connection.store);

    struct model *model = model_create(clock_wall_ms());
    for (size_t i = 0; i < log->elements; i++) {
        struct bytes encoded = reply_bytes(reply_item(reply_item(log->element[i], 1), 1));
        struct store_entry *entry = store_entry_decode(g_string_new_len(encoded.data, (gssize)encoded.length));
        cr_assert(entry && entry->position.sequence == i + 1);
        for (guint j = 0; j < entry->records->len; j++)
            cr_assert(records_apply(model, &g_array_index(entry->records, struct store_record, j), &error), "%s",
                      error.message);
        expect_kept(model, entry->records);
        store_entry_free(entry);
    }
    return model;
}

Test(format_1, its_store_is_served_as_it_was)
{
    expect_format_1(copy_data_dir(FORMAT_1), false);
}

Test(format_1, its_backup_is_restored_as_it_was)
{
    expect_format_1(restore_backup(FORMAT_1), true);
}

Test(format_1, its_log_is_followed)
{
    struct model *model = follow_log(FORMAT_1);
    cr_expect_eq(model->root->live_tasks, 4);
    model_destroy(model);
}

/* Its jobs share a script and two environments, and a service has an earlier revision with a script of its own. One job
 * waits for a node with an FPGA. The jobs of cy have every field, and with them come steps, hooks, an upload, a planned
 * drain, a task's token, habits and past use. Notices and reservations are only in the log, and the last number only in
 * the backup. */
static void expect_format_2(const char *data_dir)
{
    struct test_server *server = start_on(data_dir);
    g_autoptr(cJSON) answers = cJSON_Parse(folder_read(FORMAT_2 "/answers.json"));
    expect_answers(server, answers);
    server_beat(server, "new", "{'resources': {'cpu': 1, 'fpga': 1}}");
    expect_like(server_await_starts(server, "new", 1), "[{'env': {'NAMED': 'yes', 'INHERITED': 'yes'}}]");
    test_server_stop(server);
}

Test(format_2, its_store_is_served_as_it_was)
{
    expect_format_2(copy_data_dir(FORMAT_2));
}

Test(format_2, its_backup_is_restored_as_it_was)
{
    expect_format_2(restore_backup(FORMAT_2));
}

Test(format_2, its_log_is_followed)
{
    struct model *model = follow_log(FORMAT_2);
    cr_expect_eq(g_tree_nnodes(model->shared_texts), 6);
    cr_expect(list_is_empty(&model->unused_texts));
    model_destroy(model);
}
