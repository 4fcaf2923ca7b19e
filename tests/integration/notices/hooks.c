/* The routes and commands of hooks, and what a job may ask of them. */
#include <string.h>

#include "integration/cli/shell.h"
#include "integration/notices/receiver.h"
#include "support/expect.h"

TestSuite(hooks, .timeout = 120);

Test(hooks, only_an_admin_sees_more_than_a_name_and_nobody_sees_the_secret)
{
    struct test_server *server = test_server_start(NULL);
    const char *ann = server_token(server, "ann", "user");
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    receiver_set_hook(receiver, server, "chat", ", 'secret': 'swordfish'");
    expect_equal(json_get(server_ask(server, .path = "/v1/hooks", .token = ann)->json, "items"), "[{'name': 'chat'}]");
    expect_equal(server_ask(server, .path = "/v1/hooks/chat", .token = ann)->json, "{'name': 'chat'}");

    const struct reply *shown = server_ask(server, .path = "/v1/hooks/chat");
    cr_expect_null(strstr(shown->body->str, "swordfish"));
    expect_like(server_ask(server, .method = "PUT", .path = "/v1/hooks/chat", .body = shown->body->str)->json,
                textf("{'url': '%s', 'has_secret': true, 'backlog': 0, 'last_failure': null}", receiver->url));
    receiver_set_hook(receiver, server, "chat", "");
    expect_like(server_get(server, "/v1/hooks/chat"), "{'has_secret': false}");
    test_server_stop(server);
}

Test(hooks, a_bad_hook_names_its_field_and_not_its_url)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "PUT", "/v1/hooks/chat", "{%s}",
                   (const struct bad_body[]){
                       {"'secret': 's'", "url"},
                       {"'url': '127.0.0.1:1'", "url"},
                       {"'url': 'file:///nowhere'", "url"},
                       {"'url': 'gopher://127.0.0.1:1/'", "url"},
                       {"'url': 'http://127.0.0.1:1/a\\r\\nb'", "url"},
                       {"'url': 'http://ann:word@127.0.0.1:1/'", "url"},
                       {"'url': 'http://127.0.0.1:1', 'secret': ''", "secret"},
                       {"'url': 'http://127.0.0.1:1', 'has_secret': true", "has_secret"},
                       {"'url': 'http://127.0.0.1:1', 'domains': ['lab.test']", "domains"},
                       {"'url': 'https://127.0.0.1:1', 'ca_file': 'ca.pem'", "ca_file"},
                       {"'url': 'smtp://127.0.0.1:1', 'secret': 'word'", "secret"},
                       {"'url': 'smtp://127.0.0.1:1', 'domains': ['lab.test', '*']", "domains[1]"},
                       {"'url': 'smtp://127.0.0.1:1', 'default_domain': 'lab.test'", "default_domain"},
                       {"'url': 'smtp://127.0.0.1:1', 'from': 'B <b@lab.test>'", "from"},
                       {NULL},
                   });
    const char *body = jsonf("{'url': 'ftp://127.0.0.1:1/swordfish'}");
    cr_expect_null(strstr(server_ask(server, "PUT", "/v1/hooks/chat", body)->body->str, "swordfish"));
    expect_error(server_ask(server, .method = "PUT", .path = "/v1/hooks/a:b"), 422, "name");
    expect_equal(json_get(server_get(server, "/v1/hooks"), "items"), "[]");
    test_server_stop(server);
}

Test(hooks, a_job_names_hooks_that_exist_and_one_plain_address_that_is_allowed)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *relay = receiver_start(RECEIVER_SMTP);
    receiver_set_hook(receiver_start(RECEIVER_HTTP), server, "chat", "");
    receiver_set_hook(relay, server, "mail", ", 'domains': ['lab.test']");
    receiver_set_hook(relay, server, "shut", "");
    expect_invalid(server, "POST", "/v1/jobs", "{'command': 'true', 'notify': [{'hook': 'chat'}, {%s}]}",
                   (const struct bad_body[]){
                       {"'on': 'end'", "notify[1].hook"},
                       {"'hook': 'other'", "notify[1].hook"},
                       {"'hook': 'chat', 'on': 'begin'", "notify[1].on"},
                       {"'hook': 'chat', 'to': 'ann@lab.test'", "notify[1].to"},
                       {"'hook': 'shut', 'to': 'ann@lab.test'", "notify[1].to"},
                       {"'hook': 'mail'", "notify[1].to"},
                       {"'hook': 'mail', 'to': 'ann@sub.lab.test'", "notify[1].to"},
                       {"'hook': 'mail', 'to': 'ann@notlab.test'", "notify[1].to"},
                       {"'hook': 'mail', 'to': 'ann@else.test,ann@lab.test'", "notify[1].to"},
                       {"'hook': 'mail', 'to': 'ann%else.test@lab.test'", "notify[1].to"},
                       {"'hook': 'mail', 'to': 'ann@lab.test\\r\\nBcc: bob@lab.test'", "notify[1].to"},
                       {NULL},
                   });
    const char *path = textf("/v1/jobs/%s", server_submit(server, "{'command': 'true', 'notify': [{'hook': 'chat'},"
                                                                  "{'hook': 'mail', 'to': 'a.b+c@Lab.Test'}]}"));
    expect_equal(json_get(server_get(server, path), "notify"),
                 "[{'hook': 'chat', 'on': 'end'}, {'hook': 'mail', 'on': 'end', 'to': 'a.b+c@Lab.Test'}]");
    cr_expect_null(
        json_get(server_ask(server, .path = path, .token = server_token(server, "bob", "user"))->json, "notify"));
    test_server_stop(server);
}

Test(hooks, the_client_sets_tests_shows_and_deletes_one_and_a_job_names_it)
{
    shell_server();
    struct receiver *receiver = receiver_start(RECEIVER_HTTP);
    shell_ok("echo swordfish | berth hook set chat --url %s --secret-file -; berth hook test chat", receiver->url);
    expect_like(receiver_await_json(receiver, 0), "{'event': 'test', 'job': null}");
    expect_match(shell_ok("berth hook chat"), "^Has a secret +\\w+$");
    const char *job = shell_ok("berth submit --notify chat --notify chat:start -- true");
    expect_match(shell_ok("berth job %s", job), "^Notify +chat:end, chat:start$");

    receiver->status = 404;
    expect_match(shell_run("berth hook test chat")->err, "the receiver answered 404");
    expect_match(shell_ok("berth hook"), "^chat +1 +1 .* ago: the receiver answered 404$");
    cr_expect_str_eq(shell_ok("berth hook delete chat; berth hooks -q"), "");
    expect_match(shell_run("berth submit --notify chat -- true")->err, "there is no hook \"chat\"");
    shell_stop();
}
