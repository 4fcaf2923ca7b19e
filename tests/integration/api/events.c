#include "support/replicas.h"
#include "support/wait.h"

TestSuite(events, .timeout = 120);

static struct reply *listen_to(const struct test_server *server, const char *last_id)
{
    struct question question = {.path = "/v1/events", .header = last_id ? textf("Last-Event-ID: %s", last_id) : NULL};
    struct reply *stream = server_begin(server, question);
    WAIT_UNTIL(reply_poll(stream)->body->len > 0);
    return stream;
}

/* Each whole event so far, as "KIND:STATE ". */
static const char *summary_of(struct reply *stream)
{
    g_autoptr(GRegex) event = g_regex_new("^event: (\\w+)\ndata: (.*)\n\n", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) summary = g_string_new(NULL);
    for (g_regex_match(event, reply_poll(stream)->body->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *kind = g_match_info_fetch(match, 1), *text = g_match_info_fetch(match, 2);
        g_autoptr(cJSON) data = cJSON_Parse(text);
        cr_assert_not_null(data, "%s", text);
        g_string_append_printf(summary, "%s:%s ", kind, json_get_text(data, "state", ""));
    }
    return textf("%s", summary->str);
}

static const char *last_id_of(const struct reply *stream)
{
    const char *id = g_strrstr(stream->body->str, "id: ") + strlen("id: ");
    return textf("%.*s", (int)strcspn(id, "\n"), id);
}

static void expect(struct reply *stream, const char *summary)
{
    WAIT_UNTIL(strlen(summary_of(stream)) >= strlen(summary));
    cr_assert_str_eq(summary_of(stream), summary);
}

Test(events, both_replicas_tell_a_jobs_life_alike_and_keep_its_secrets)
{
    struct replicas replicas = replicas_start();
    struct reply *streams[] = {listen_to(replicas.leader, NULL), listen_to(replicas.follower, NULL)};
    server_submit(replicas.leader, "{'command': 'true', 'name': 'a\\n\\nevent: forged', 'env': {'KEY': 'swordfish'}}");
    const char *attempt = server_run_attempt(replicas.leader, "n1");
    server_beat(replicas.leader, "n1", textf("{'seq': 1, 'finished': [{'id': '%s', 'exit_code': 3}]}", attempt));
    server_call(replicas.leader, "POST", "/v1/nodes/n1/cordon", NULL);
    server_call(replicas.leader, "DELETE", "/v1/nodes/n1", NULL);

    for (int i = 0; i < 2; i++) {
        expect(streams[i], "job:pending node:ready task:assigned job:running task:running job:running "
                           "task:failed job:failed node:cordoned node:deleted ");
        cr_assert(strstr(streams[i]->body->str, "\"exit_code\":3"));
        cr_assert_null(strstr(streams[i]->body->str, "swordfish"));
    }
    replicas_stop(&replicas);
}

Test(events, a_stream_resumes_on_another_replica_just_after_its_last_event)
{
    struct replicas replicas = replicas_start();
    struct reply *stream = listen_to(replicas.leader, NULL);
    server_beat(replicas.leader, "n1", "{'resources': {'cpu': 1}}");
    expect(stream, "node:ready ");
    reply_abandon(stream);

    server_call(replicas.leader, "POST", "/v1/nodes/n1/cordon", NULL);
    stream = listen_to(replicas.follower, last_id_of(stream));
    server_call(replicas.leader, "DELETE", "/v1/nodes/n1", NULL);
    expect(stream, "node:cordoned node:deleted ");
    replicas_stop(&replicas);
}

Test(events, a_stream_that_cannot_resume_says_so_and_goes_on)
{
    struct test_server *server = test_server_start(NULL);
    const char *before = last_id_of(listen_to(server, NULL));
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    test_server_stop(server);
    test_server_restart(server);
    struct reply *streams[] = {listen_to(server, before), listen_to(server, "nonsense")};
    server_call(server, "POST", "/v1/nodes/n1/cordon", NULL);
    expect(streams[0], "reset: node:cordoned ");
    expect(streams[1], "reset: node:cordoned ");
    test_server_stop(server);
}

Test(events, a_burst_larger_than_any_buffer_arrives_whole)
{
    enum { JOBS = 3000 };
    struct test_server *server = test_server_start(NULL);
    struct reply *stream = listen_to(server, NULL);
    g_autoptr(GString) jobs = g_string_new("[");
    g_autoptr(GString) summary = g_string_new(NULL);
    for (int i = 1; i <= JOBS; i++) {
        g_string_append(jobs, i < JOBS ? "{'command': 'true'}," : "{'command': 'the-last'}]");
        g_string_append(summary, "job:pending ");
    }
    server_call(server, "POST", "/v1/jobs", jobs->str);
    WAIT_UNTIL(strstr(reply_poll(stream)->body->str, "the-last"));
    expect(stream, summary->str);
    test_server_stop(server);
}

Test(events, revoking_a_token_ends_its_stream)
{
    struct test_server *server = test_server_start(NULL);
    const cJSON *token = server_call(server, "POST", "/v1/tokens", "{'user': 'eve', 'role': 'reader'}");
    struct reply *stream =
        server_begin(server, (struct question){.path = "/v1/events", .token = json_get_text(token, "token", NULL)});
    WAIT_UNTIL(reply_poll(stream)->status == 200);
    server_call(server, "DELETE", textf("/v1/tokens/%s", json_get_text(token, "id", NULL)), NULL);
    server_submit(server, "{'command': 'true'}");
    cr_assert_str_eq(summary_of(reply_wait(stream)), "");
    test_server_stop(server);
}
