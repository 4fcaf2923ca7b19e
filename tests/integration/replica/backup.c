/* Backup and restore. */
#include "service/replica/backup.h"

#include <sys/socket.h>
#include <unistd.h>

#include "integration/replica/common.h"
#include "protocol/upload.h"
#include "storage/snapshot/archive.h"
#include "support/port.h"

TestSuite(backup, .timeout = 120);

static struct backup_summary summary;
static struct error error;

static struct bytes take_backup(const struct test_server *server)
{
    const struct reply *reply = server_ask(server, .path = "/v1/backup");
    cr_assert_eq(reply->status, 200, "%s", reply->body->str);
    return bytes_of(reply->body);
}

Test(backup, a_restored_cluster_has_its_id_its_work_and_its_tokens_and_every_node_is_cordoned)
{
    struct replicas pair = replicas_start();
    const char *job = textf("/v1/jobs/%s", server_submit(pair.leader, "{'command': ['true'], 'name': 'early'}"));
    server_run_attempt(pair.leader, "n1");
    const char *early = server_token(pair.leader, "ann", "user");
    struct bytes backup = take_backup(pair.follower);
    const char *late = server_token(pair.leader, "bob", "user");
    submit_patiently(pair.leader, "late");
    cr_expect_eq(server_ask(pair.follower, .path = "/v1/backup", .token = early)->status, 403);

    const char *data_dir = folder_path("restored");
    cr_assert(backup_restore(&(struct store_config){.data_dir = data_dir}, backup, &summary, &error), "%s",
              error.message);
    struct test_server *restored = test_server_start(WORDS("--data-dir", data_dir));
    cr_expect_str_eq(json_get_text(server_get(restored, "/v1/cluster"), "id", ""),
                     json_get_text(server_get(pair.leader, "/v1/cluster"), "id", "?"));
    cr_expect_str_eq(job_names(restored), "early ");
    cr_expect_str_eq(state_of(restored, job), "running");
    cr_expect_str_eq(state_of(restored, "/v1/nodes/n1"), "cordoned");
    cr_expect_eq(server_ask(restored, .path = "/v1/jobs", .token = early)->status, 401);
    cr_expect_str_eq(json_get_text(json_first(json_get(server_get(restored, "/v1/tokens"), "items")), "user", ""),
                     "ann");
    cr_expect_eq(server_ask(restored, .path = "/v1/jobs", .token = late)->status, 401);
    cr_expect_str_eq(state_of(restored, "/v1/jobs/1"), "running");
    submit_patiently(restored, "new");
    cr_expect_eq(server_ask(restored, .path = "/v1/jobs/2")->status, 404);
    test_server_stop(restored);
    replicas_stop(&pair);
}

Test(backup, a_used_store_a_running_server_and_a_cut_file_are_refused_before_anything_is_written)
{
    struct test_server *server = test_server_start(NULL);
    submit_patiently(server, "job");
    struct bytes backup = take_backup(server);
    struct store_config own = {.data_dir = server->data_dir};
    cr_expect(!backup_restore(&own, backup, &summary, &error) && strstr(error.message, "in use"));
    test_server_stop(server);
    cr_expect(!backup_restore(&own, backup, &summary, &error) && strstr(error.message, "not empty"));

    struct redis *redis = redis_start(NULL);
    backup.length--;
    cr_expect(!backup_restore(&(struct store_config){redis->url}, backup, &summary, &error) &&
              strstr(error.message, "cut short"));
    cr_expect_str_eq(redis_call(redis, "DBSIZE"), "0");
}

Test(backup, a_restore_that_redis_has_no_room_for_leaves_it_empty)
{
    struct test_server *server = test_server_start(NULL);
    submit_patiently(server, "job");
    struct redis *redis = redis_start(WORDS("--maxmemory", "1"));
    cr_expect_not(backup_restore(&(struct store_config){redis->url}, take_backup(server), &summary, &error));
    cr_expect_not_null(strstr(error.message, "out of memory"), "%s", error.message);
    cr_expect_str_eq(redis_call(redis, "DBSIZE"), "0");
    test_server_stop(server);
}

Test(backup, replicas_whose_store_was_emptied_serve_again_once_it_is_restored)
{
    struct replicas pair = replicas_start();
    submit_patiently(pair.leader, "saved");
    struct bytes backup = take_backup(pair.leader);
    submit_patiently(pair.leader, "lost");
    redis_call(pair.redis, "FLUSHALL");
    cr_assert(backup_restore(&(struct store_config){pair.redis->url}, backup, &summary, &error), "%s", error.message);
    submit_patiently(pair.follower, "after");
    cr_expect_str_eq(job_names(pair.leader), "saved after ");
    cr_expect_str_eq(job_names(pair.follower), "saved after ");
    replicas_stop(&pair);
}

/* Returns the path of a job that holds the upload. Each part is filled with its own number. */
static const char *submit_with_upload(const struct test_server *server, int digest, int parts)
{
    const char *path = textf("/v1/uploads/%064d", digest);
    server_call(server, "PUT", textf("%s?size=%d", path, parts * UPLOAD_PART_BYTES), NULL);
    for (int part = 0; part < parts; part++) {
        g_autofree char *bytes = g_strnfill(UPLOAD_PART_BYTES, (char)(part % 255 + 1));
        cr_assert_eq(server_ask(server, "PUT", textf("%s/parts/%d", path, part), bytes)->status, 200);
    }
    return textf("/v1/jobs/%s", server_submit(server, textf("{'command': 'true', 'upload': '%064d'}", digest)));
}

/* A client that has had the first byte of a backup, and reads no more for now. HTTP/1.0 spares it the chunks. */
static int begin_download(const struct test_server *server)
{
    static const char request[] = "GET /v1/backup HTTP/1.0\r\nAuthorization: Bearer " TEST_ADMIN_TOKEN "\r\n\r\n";
    int client = port_connect(server->port);
    cr_assert(setsockopt(client, SOL_SOCKET, SO_RCVBUF, &(int){1 << 18}, sizeof(int)) == 0);
    cr_assert(write(client, request, strlen(request)) > 0 && recv(client, &(char){0}, 1, MSG_PEEK) == 1);
    return client;
}

static struct store_snapshot *finish_download(int client)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    char block[1 << 16];
    for (ssize_t length; (length = read(client, block, sizeof block)) > 0;)
        g_string_append_len(answer, block, length);
    close(client);
    g_string_erase(answer, 0, strstr(answer->str, "\r\n\r\n") + strlen("\r\n\r\n") - answer->str);
    return store_archive_decode(bytes_of(answer), &(int64_t){0}, &error);
}

static guint count_parts(const struct store_snapshot *snapshot, int digest)
{
    guint count = 0, first = store_snapshot_find(snapshot, "upload_parts");
    const char *prefix = textf("%064d/admin/", digest);
    for (guint at = first; at < first + store_snapshot_count(snapshot, "upload_parts"); at++) {
        const struct store_record *part = &g_array_index(snapshot->records, struct store_record, at);
        if (!g_str_has_prefix(part->key.data, prefix))
            continue;
        cr_expect_eq((unsigned char)part->value.data[UPLOAD_PART_BYTES / 2], count % 255 + 1);
        count++;
    }
    return count;
}

Test(backup, the_log_of_a_private_redis_holds_records_only_while_one_is_taken)
{
    enum { EARLY = 5000 };
    struct test_server *server = test_server_start(NULL);
    g_autoptr(GString) jobs = g_string_new("[{'command': 'true', 'name': 'early'}");
    for (int job = 1; job < EARLY; job++)
        g_string_append(jobs, ", {'command': 'true'}");
    server_call(server, "POST", "/v1/jobs", g_string_append_c(jobs, ']')->str);
    struct redis redis = {.socket_path = textf("%s/redis/socket", server->data_dir)};
    const char *last_entry = "EVAL return(redis.call('XREVRANGE',KEYS[1],'+','-')[1][2][2]) 1 {berth}:log";
    cr_expect_str_eq(redis_call(&redis, last_entry), "left out");

    for (guint submitted = EARLY; submitted < EARLY + 100;) {
        guint before = submitted;
        struct reply *backup = server_begin(server, (struct question){.path = "/v1/backup"});
        for (; submitted < before + 20; submitted++)
            server_submit(server, "{'command': 'true'}");
        struct store_snapshot *snapshot =
            store_archive_decode(bytes_of(reply_wait(backup)->body), &(int64_t){0}, &error);
        cr_assert(snapshot, "%s: %.300s", error.message, backup->body->str);
        cr_expect_geq(store_snapshot_count(snapshot, "jobs"), before);
        store_snapshot_free(snapshot);
    }
    test_server_stop(server);
}

/* How far the server gets ahead of its client depends on the kernel's buffers, so either state is right. */
Test(backup, one_during_which_uploads_come_and_go_has_the_parts_of_its_own_uploads_and_no_others)
{
    enum { MANY_PARTS = 64 };
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url, "--keep-finished", "1s"));
    submit_with_upload(server, 1, 2);
    const char *brief = submit_with_upload(server, 2, MANY_PARTS);
    int client = begin_download(server);
    server_call(server, "DELETE", brief, NULL);
    submit_with_upload(server, 3, 3);
    WAIT_UNTIL(g_str_equal(redis_call(redis, "HLEN {berth}:records:upload_parts"), "5"));

    struct store_snapshot *snapshot = finish_download(client);
    cr_assert(snapshot, "%s", error.message);
    const struct store_record *last_upload =
        &g_array_index(snapshot->records, struct store_record, store_snapshot_find(snapshot, "uploads") + 1);
    bool is_earlier = g_str_has_prefix(last_upload->key.data, textf("%064d", 2));
    cr_expect_eq(count_parts(snapshot, 1), 2);
    cr_expect_eq(count_parts(snapshot, 2), is_earlier ? MANY_PARTS : 0);
    cr_expect_eq(count_parts(snapshot, 3), is_earlier ? 0 : 3);
    store_snapshot_free(snapshot);
    test_server_stop(server);
}

Test(backup, a_client_that_leaves_or_stops_reading_holds_up_no_other_and_no_stop)
{
    struct test_server *server = test_server_start(NULL);
    submit_with_upload(server, 1, 40);
    close(begin_download(server));
    int stalled = begin_download(server);
    cr_expect(backup_check(take_backup(server), &summary, &error), "%s", error.message);
    test_server_stop(server);
    close(stalled);
}

Test(backup, a_store_that_has_lost_a_part_is_not_backed_up_until_the_operator_accepts_that)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    submit_with_upload(server, 1, 3);
    cr_assert_str_eq(redis_call(redis, "HDEL {berth}:records:upload_parts %s", textf("%064d/admin/2", 1)), "1");
    cr_expect_str_eq(reply_error(server_ask(server, .path = "/v1/backup"), "code"), "store_damaged");
    redis_call(redis, "HDEL {berth}:meta counted");
    struct store_snapshot *snapshot = store_archive_decode(take_backup(server), &(int64_t){0}, &error);
    cr_expect(snapshot && count_parts(snapshot, 1) == 2);
    store_snapshot_free(snapshot);
    test_server_stop(server);
}
