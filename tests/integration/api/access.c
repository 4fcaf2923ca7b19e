#include <sys/stat.h>

#include "api/handler/route.h"
#include "api/routes/tables.h"
#include "support/folder.h"
#include "support/replicas.h"
#include "support/wait.h"

TestSuite(access, .timeout = 120);

/* The pattern with "n1" for each of its parameters. */
static const char *path_of(const struct route *route)
{
    g_autoptr(GRegex) parameter = g_regex_new("\\{[a-z]+\\}", 0, 0, NULL);
    g_autofree char *path = g_regex_replace_literal(parameter, route->pattern, -1, 0, "n1", 0, NULL);
    return textf("%s", path);
}

/* What the manual promises, worked out from the route's name alone. */
static bool is_for(const char *role, const struct route *route)
{
    const char *path = route->pattern;
    bool is_agents = g_regex_match_simple("^/v1/nodes/[^/]+/(heartbeat|logs|streams|uploads)", path, 0, 0);
    bool is_secret = g_str_has_prefix(path, "/v1/tokens") || g_str_has_prefix(path, "/v1/backup");
    bool is_own_work = g_str_has_prefix(path, "/v1/jobs") || g_str_has_prefix(path, "/v1/tasks") ||
                       g_str_has_prefix(path, "/v1/schedules") || g_str_has_prefix(path, "/v1/uploads");
    bool is_inside_a_task = g_regex_match_simple("/(logs|streams|stats)(/|$)", path, 0, 0);
    bool is_plain_read = strcmp(route->method, "GET") == 0 && !is_secret && !is_agents && !is_inside_a_task;
    if (strcmp(role, "node") == 0)
        return is_agents;
    return is_plain_read || (strcmp(role, "user") == 0 && is_own_work);
}

/* An unknown query parameter is refused just after the role is, so no route gets to act. */
static int probe(const struct test_server *server, const struct route *route, const char *token)
{
    return server_ask(server, route->method, textf("%s?unknown=1", path_of(route)), .token = token)->status;
}

Test(access, every_route_admits_the_roles_that_it_should_and_no_other)
{
    struct test_server *server = test_server_start(NULL);
    const char *roles[] = {"user", "reader", "node"}, *tokens[G_N_ELEMENTS(roles)];
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        tokens[i] = server_token(server, "n1", roles[i]);
    const char *admin = server_token(server, "ada", "admin");

    for (const struct route *const *table = route_tables; *table; table++) {
        for (const struct route *route = *table; route->method; route++) {
            if (!g_str_has_prefix(route->pattern, "/v1/"))
                continue;
            const char *name = textf("%s %s", route->method, route->pattern);
            cr_assert_eq(probe(server, route, ""), 401, "%s", name);
            cr_assert_eq(probe(server, route, "wrong"), 401, "%s", name);
            cr_assert_eq(probe(server, route, admin), 422, "%s", name);
            for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
                cr_assert_eq(probe(server, route, tokens[i]), is_for(roles[i], route) ? 422 : 403, "%s as %s", name,
                             roles[i]);
        }
    }
    test_server_stop(server);
}

Test(access, a_node_token_serves_the_names_that_it_matches)
{
    struct test_server *server = test_server_start(NULL);
    const struct {
        const char *user, *node;
        int status;
    } cases[] = {{"n1", "n1", 200},      {"n1", "n10", 403},    {"n10", "n1", 403}, {"gpu-*", "gpu-7", 200},
                 {"gpu-*", "gpu-", 200}, {"gpu-*", "gpu", 403}, {"*", "any", 200}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct reply *reply =
            server_ask(server, "POST", textf("/v1/nodes/%s/heartbeat", cases[i].node),
                       jsonf("{'resources': {'cpu': 1}}"), .token = server_token(server, cases[i].user, "node"));
        cr_assert_eq(reply->status, cases[i].status, "%s for %s", cases[i].user, cases[i].node);
    }
    test_server_stop(server);
}

Test(access, a_bad_token_request_names_its_field_and_makes_nothing)
{
    struct test_server *server = test_server_start(NULL);
    const char *cases[][2] = {
        {"{}", "user"},
        {"{'user': 'two words'}", "user"},
        {"{'user': 'ada*'}", "user"},
        {"{'user': 'a*b', 'role': 'node'}", "user"},
        {"{'user': 'ada', 'role': 'root'}", "role"},
        {"{'user': 'ada', 'queue': 'missing'}", "queue"},
        {"{'user': 'ada', 'queue': 'root'}", "queue"},
        {"{'user': 'ada', 'role': 'reader', 'queue': 'default'}", "queue"},
        {"{'user': 'ada', 'token': 'of-my-own-choosing'}", "token"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct reply *reply = server_ask(server, "POST", "/v1/tokens", jsonf("%s", cases[i][0]));
        cr_assert_eq(reply->status, 422, "%s", cases[i][0]);
        cr_assert_str_eq(reply_error(reply, "field"), cases[i][1]);
    }
    cr_assert_null(json_first(json_get(server_get(server, "/v1/tokens"), "items")));
    cr_assert_eq(server_ask(server, "DELETE", "/v1/tokens/missing")->status, 404);
    test_server_stop(server);
}

Test(access, a_token_works_on_the_other_replica_at_once_and_until_it_is_revoked)
{
    struct replicas replicas = replicas_start();
    for (int round = 0; round < 20; round++) {
        struct test_server *issuer = round % 2 ? replicas.leader : replicas.follower;
        struct test_server *other = round % 2 ? replicas.follower : replicas.leader;
        const cJSON *made = server_call(issuer, "POST", "/v1/tokens", "{'user': 'ada', 'queue': 'root.default'}");
        struct question submit = {"POST", "/v1/jobs", jsonf("{'command': 'true'}"),
                                  .token = json_get_text(made, "token", NULL)};
        cr_assert_str_eq(json_get_text(reply_wait(server_begin(other, submit))->json, "user", ""), "ada");
        server_call(issuer, "DELETE", textf("/v1/tokens/%s", json_get_text(made, "id", NULL)), NULL);
        cr_assert_eq(reply_wait(server_begin(other, submit))->status, 401);
    }
    replicas_stop(&replicas);
}

Test(access, no_secret_reaches_redis_a_log_or_a_list)
{
    struct redis *redis = redis_start(NULL);
    struct process *monitor = process_start("monitor", WORDS("redis-cli", "-s", redis->socket_path, "monitor"), NULL);
    WAIT_UNTIL(process_printed(monitor, "OK"));
    struct test_server *servers[2];
    const char *secrets[] = {NULL, NULL, TEST_ADMIN_TOKEN};
    for (int i = 0; i < 2; i++) {
        servers[i] = test_server_start(WORDS("--redis", redis->url, "--log-level", "debug"));
        secrets[i] = server_token(servers[i], "ada", "user");
        server_ask(servers[i], .path = textf("/v1/jobs?token=%s", secrets[i]));
        server_ask(servers[i], "POST", "/v1/jobs", jsonf("{'command': 'job-%d'}", i), .token = secrets[i]);
    }
    WAIT_UNTIL(process_printed(monitor, "job-1"));
    const char *seen = textf("%s%s%s%s", process_log(monitor), process_log(servers[0]->process),
                             process_log(servers[1]->process), server_ask(servers[0], .path = "/v1/tokens")->body->str);
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        cr_assert_null(strstr(seen, secrets[i]));
    test_server_stop(servers[1]);
    test_server_stop(servers[0]);
}

Test(access, without_an_admin_token_the_server_makes_one_and_keeps_it_private)
{
    struct test_server *server = test_server_launch(NULL, NULL);
    WAIT_UNTIL(test_server_is_ready(server));
    const char *path = textf("%s/admin-token", server->data_dir);
    const char *token = g_strchomp((char *)textf("%s", folder_read(path)));
    struct stat file;
    cr_assert(stat(path, &file) == 0 && (file.st_mode & 0777) == 0600);
    cr_assert_not(process_printed(server->process, token));
    test_server_stop(server);

    cr_assert(g_file_set_contents(path, textf("\xef\xbb\xbf%s\r\n", token), -1, NULL));
    test_server_restart(server);
    cr_assert_eq(server_ask(server, .path = "/v1/tokens", .token = token)->status, 200);
    cr_assert_eq(server_ask(server, .path = "/v1/tokens")->status, 401);
    test_server_stop(server);
}
