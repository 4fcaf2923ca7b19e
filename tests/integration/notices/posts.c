/* Notices that are posted: which are sent, what they hold, and what they outlast. */
#include <string.h>

#include "integration/cli/shell.h"
#include "integration/notices/receiver.h"
#include "support/expect.h"
#include "support/replicas.h"

TestSuite(posts, .timeout = 120);

#define TELL_CHAT "'notify': [{'hook': 'chat'}]"

static const char *submit_and_cancel(const struct test_server *server, const char *fields)
{
    const char *job = server_submit(server, textf("{'command': 'true', %s}", fields));
    server_call(server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    return job;
}

static void finish(const struct test_server *server, const char *attempt, int exit_code)
{
    server_beat(server, "n1", textf("{'finished': [{'id': '%s', 'exit_code': %d}]}", attempt, exit_code));
}

Test(posts, a_notice_is_signed_and_has_the_job_as_a_reader_sees_it)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    receiver_set_hook(receiver, server, "chat", ", 'secret': 'key'");
    const char *job =
        server_submit(server, "{'command': '#!/bin/sh\\nswordfish', 'env': {'A': 'swordfish'}, " TELL_CHAT "}");
    finish(server, server_run_attempt(server, "n1"), 3);

    const cJSON *notice = receiver_await_json(receiver, 0);
    expect_like(notice, textf("{'id': '%s.failed.0', 'event': 'end',"
                              "'text': 'Job `script` (%s) of `admin` failed: exit code 3'}",
                              job, job));
    const char *reader = server_token(server, "ann", "reader");
    cr_expect(cJSON_Compare(json_get(notice, "job"),
                            server_ask(server, .path = textf("/v1/jobs/%s", job), .token = reader)->json, true));
    const struct received *post = receiver_await(receiver, 0);
    cr_expect_null(strstr(post->body->str, "swordfish"));

    const char *signature = strstr(post->head->str, "Berth-Signature: t=");
    cr_assert(signature);
    long signed_at_s = strtol(strchr(signature, '=') + 1, NULL, 10);
    g_autofree char *expected = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)"key", 3,
                                                          textf("%ld.%s", signed_at_s, post->body->str), -1);
    cr_expect(strstr(signature, textf(",v1=%s\r\n", expected)));
    cr_expect_geq(signed_at_s, json_get_time(notice, "at", 0) / 1000);
    receiver_await_no_backlog(server, "chat");
    cr_expect_eq(server_metric(server, "berth_notices_delivered_total{hook=\"chat\"}"), 1);
    test_server_stop(server);
}

Test(posts, a_name_stays_text_in_a_chat)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    receiver_set_hook(receiver, server, "chat", "");
    const char *job = submit_and_cancel(server, "'name': '`<!here> @all & [a](b)\\n# é', " TELL_CHAT);
    cr_expect_str_eq(text_at(receiver_await_json(receiver, 0), "text"),
                     textf("Job `'&lt;!here&gt; @\u200ball &amp; [a](b)\\n# é` (%s) of `admin` was cancelled", job));
    test_server_stop(server);
}

Test(posts, a_job_starts_once_across_a_retry_and_a_restart_and_a_late_notice_tells_of_its_own_time)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    receiver->status = 503;
    receiver_set_hook(receiver, server, "chat", "");
    server_submit(server, "{'command': 'true', 'requeue_on': [9], 'notify': [{'hook': 'chat', 'on': 'start'}]}");
    const char *attempt = server_run_attempt(server, "n1");
    test_server_stop(server);
    test_server_restart(server);
    finish(server, attempt, 9);
    finish(server, server_run_attempt(server, "n1"), 0);
    receiver->status = 200;
    expect_like(receiver_await_json(receiver, 0),
                "{'event': 'start', 'job': {'state': 'running', 'tasks': {'running': 1}, 'finished_at': null}}");
    expect_like(receiver_await_no_backlog(server, "chat"), "{'delivered': 1}");
    test_server_stop(server);
}

Test(posts, a_notice_outlasts_its_job_an_outage_and_the_death_of_the_leader)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *leader = test_server_start(WORDS("--redis", redis->url, "--keep-finished", "1s"));
    struct test_server *follower = test_server_start(WORDS("--redis", redis->url));
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    receiver->status = 500;
    receiver_set_hook(receiver, follower, "chat", ", 'secret': 'swordfish'");
    const char *job = submit_and_cancel(follower, "'name': 'brief', " TELL_CHAT);
    cr_expect_str_eq(receiver_await_failure(follower, "chat"), "the receiver answered 500");
    WAIT_UNTIL(server_ask(follower, .path = textf("/v1/jobs/%s", job))->status == 404);

    process_kill(leader->process);
    receiver->status = 200;
    expect_like(receiver_await_json(receiver, 0),
                textf("{'job': {'id': '%s', 'name': 'brief', 'state': 'cancelled', 'user': 'admin'}}", job));
    const char *log = process_log(leader->process);
    cr_expect(strstr(log, "hook chat did not take") && !strstr(log, "private-path") && !strstr(log, "swordfish"));
    test_server_stop(follower);
}

Test(posts, a_backup_has_the_hooks_and_what_waits_for_them)
{
    struct test_server *server = shell_server();
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    receiver->status = 503;
    receiver_set_hook(receiver, server, "chat", "");
    const char *job = submit_and_cancel(server, TELL_CHAT);
    shell_ok("berth backup saved; berth restore --data-dir restored saved");
    shell_stop();
    receiver->status = 200;
    struct test_server *restored = test_server_start(WORDS("--data-dir", folder_path("restored")));
    expect_like(receiver_await_no_backlog(restored, "chat"), "{'delivered': 1}");
    cr_expect_str_eq(text_at(receiver_await_json(receiver, 0), "job.id"), job);
    test_server_stop(restored);
}

Test(posts, a_receiver_that_hangs_holds_up_no_other_hook_and_no_stop)
{
    enum { JOBS = 20 };
    struct test_server *server = test_server_start(NULL);
    struct receiver *slow = receiver_start(RECEIVER_HTTP), *quick = receiver_start(RECEIVER_HTTP);
    slow->status = RECEIVER_HANGS;
    receiver_set_hook(slow, server, "a-slow", "");
    receiver_set_hook(quick, server, "quick", "");
    for (int count = 0; count < JOBS; count++)
        submit_and_cancel(server, "'notify': [{'hook': 'a-slow'}, {'hook': 'quick'}]");
    expect_like(receiver_await_no_backlog(server, "quick"), textf("{'delivered': %d}", JOBS));
    WAIT_UNTIL(slow->tries >= 4);
    cr_expect_eq(server_metric(server, "berth_notices_waiting{hook=\"a-slow\"}"), JOBS);
    test_server_stop(server);
}

Test(posts, a_redirect_is_not_followed_and_a_certificate_is_checked)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *moved = receiver_start(RECEIVER_HTTP), *secure = receiver_start(RECEIVER_HTTPS);
    moved->status = 307;
    receiver_set_hook(moved, server, "moved", "");
    receiver_set_hook(secure, server, "secure", "");
    submit_and_cancel(server, "'notify': [{'hook': 'moved'}, {'hook': 'secure'}]");
    expect_match(receiver_await_failure(server, "moved"), "307, and redirects are not followed");
    expect_match(receiver_await_failure(server, "secure"), "certificate");
    cr_expect_eq(receiver_count(moved) + receiver_count(secure), 0);
    receiver_set_hook(secure, server, "secure", textf(", 'ca_file': '%s'", secure->ca_file));
    cr_expect(receiver_await(secure, 0)->had_tls);
    test_server_stop(server);
}

Test(posts, a_rerun_tells_again_and_still_runs_once_its_hook_is_deleted)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    receiver_set_hook(receiver, server, "chat", "");
    const char *rerun = textf("/v1/jobs/%s/rerun", submit_and_cancel(server, TELL_CHAT));
    receiver_await(receiver, 0);
    const char *second = text_at(server_call(server, "POST", rerun, NULL), "id");
    finish(server, server_run_attempt(server, "n1"), 0);
    expect_like(receiver_await_json(receiver, 1), textf("{'job': {'id': '%s', 'state': 'succeeded'}}", second));

    server_call(server, "DELETE", "/v1/hooks/chat", NULL);
    server_call(server, "POST", rerun, NULL);
    finish(server, server_run_attempt(server, "n1"), 0);
    receiver_set_hook(receiver, server, "chat", "");
    expect_like(server_get(server, "/v1/hooks/chat"), "{'backlog': 0, 'delivered': 0}");
    test_server_stop(server);
}
