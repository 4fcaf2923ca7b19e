#include "integration/replica/common.h"

struct test_server *launch_server(const char *const *flags)
{
    return test_server_launch(flags, WORDS("BERTH_ADMIN_TOKEN=" TEST_ADMIN_TOKEN));
}

bool server_leads(const struct test_server *server)
{
    return json_get_bool(server_ask(server, .path = "/v1/cluster")->json, "leader");
}

bool server_is_unready_for(const struct test_server *server, const char *cause)
{
    const struct reply *reply = server_ask(server, .path = "/readyz");
    return reply->status == 503 && strstr(reply_error(reply, "message"), cause);
}

static const char *job_named(const char *name)
{
    return jsonf("{'command': ['true'], 'name': '%s'}", name);
}

struct reply *begin_named(const struct test_server *server, const char *name)
{
    return server_begin(server, (struct question){"POST", "/v1/jobs", job_named(name)});
}

void submit_patiently(const struct test_server *server, const char *name)
{
    const char *key = textf("Idempotency-Key: %s", name);
    WAIT_UNTIL(server_ask(server, "POST", "/v1/jobs", job_named(name), .header = key)->status / 100 == 2);
}

const char *job_names(const struct test_server *server)
{
    const struct reply *reply;
    WAIT_UNTIL((reply = server_ask(server, .path = "/v1/jobs?limit=10000"))->status == 200);
    g_autoptr(GString) names = g_string_new(NULL);
    JSON_EACH(job, json_get(reply->json, "items"))
        g_string_prepend(g_string_prepend_c(names, ' '), json_get_text(job, "name", "?"));
    return textf("%s", names->str);
}

const char *state_of(const struct test_server *server, const char *path)
{
    return json_get_text(server_ask(server, .path = path)->json, "state", "");
}

struct redis *start_redis_copy(const struct redis *primary)
{
    struct redis *copy = redis_start(WORDS("--replicaof", "127.0.0.1", textf("%d", primary->port)));
    WAIT_UNTIL(strstr(redis_call(copy, "INFO replication"), "master_link_status:up"));
    redis_call(primary, "SET copy-probe %d", copy->port);
    WAIT_UNTIL(g_str_equal(redis_call(copy, "GET copy-probe"), textf("%d", copy->port)));
    return copy;
}
