/* The client, against small servers that give one answer to everything. */
#include "base/client/client.h"

#include "support/port.h"
#include "support/server.h"
#include "support/wait.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdatomic.h>

TestSuite(client, .timeout = 120);

#define UNAVAILABLE "{'error': {'code': 'unavailable', 'message': 'no store'}}"

struct stub {
    unsigned status;
    const char *body, *url;
    atomic_int requests;
    struct MHD_Daemon *daemon;
};

static struct stub stubs[2];
static struct client *client;
static struct error error;

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, G_GNUC_UNUSED const char *url,
                              G_GNUC_UNUSED const char *method, G_GNUC_UNUSED const char *version,
                              G_GNUC_UNUSED const char *data, G_GNUC_UNUSED size_t *size, G_GNUC_UNUSED void **state)
{
    struct stub *stub = context;
    stub->requests++;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(stub->body), (void *)stub->body, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_queue_response(connection, stub->status, response);
    MHD_destroy_response(response);
    return result;
}

static const char *dead_url(void)
{
    return textf("http://127.0.0.1:%d", port_reserve());
}

static const char *stub_url(int index, unsigned status, const char *body)
{
    struct stub *stub = &stubs[index];
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port_reserve()), {htonl(INADDR_LOOPBACK)}};
    stub->status = status;
    stub->body = jsonf("%s", body);
    stub->daemon = MHD_start_daemon(MHD_USE_INTERNAL_POLLING_THREAD, 0, NULL, NULL, answer, stub, MHD_OPTION_SOCK_ADDR,
                                    &address, MHD_OPTION_END);
    cr_assert(stub->daemon);
    return stub->url = textf("http://127.0.0.1:%d", ntohs(address.sin_port));
}

static void use(const char *servers, const char *token)
{
    client_free(client);
    client = client_new(&(struct client_config){servers, token}, &error);
    cr_assert(client, "%s", error.message);
}

static bool send_as(const char *method, const char *key)
{
    return client_send(client, &(struct client_request){.method = method, .path = "/", .idempotency_key = key}, NULL,
                       &error);
}

Test(client, a_call_passes_over_a_dead_server_and_the_next_starts_at_the_live_one)
{
    use(textf(" %s , %s/", dead_url(), stub_url(0, 200, "{'n': 7}")), NULL);
    g_autoptr(cJSON) json = NULL;
    cr_assert(client_send(client, &(struct client_request){.method = "POST", .path = "/"}, &json, &error));
    cr_assert_eq(json_get_integer(json, "n", 0), 7);
    struct client_call *next = client_start(client, &(struct client_request){.path = "/"});
    cr_assert_str_eq(client_call_server(next), stubs[0].url);
    client_call_free(next);
}

Test(client, a_post_that_may_have_happened_is_repeated_only_with_a_key)
{
    const char *servers = textf("%s,%s", stub_url(0, 503, UNAVAILABLE), stub_url(1, 200, "{}"));
    use(servers, NULL);
    cr_assert_not(send_as("POST", NULL));
    cr_assert_eq(stubs[1].requests, 0);
    use(servers, NULL);
    cr_assert(send_as("POST", "key"));
    use(servers, NULL);
    cr_assert(send_as("DELETE", NULL));
    cr_assert(stubs[0].requests == 3 && stubs[1].requests == 2);
}

Test(client, an_api_error_comes_back_whole_and_goes_to_no_other_server)
{
    const char *refusal = "{'error': {'code': 'invalid', 'message': '100% wrong', 'field': 'resources.cpu'}}";
    use(textf("%s,%s", stub_url(0, 422, refusal), stub_url(1, 200, "{}")), NULL);
    cr_assert_not(send_as("GET", NULL));
    cr_assert(error.kind == ERROR_INVALID && g_str_equal(error.code, "invalid") && stubs[1].requests == 0);
    cr_assert_str_eq(error.field, "resources.cpu");
    cr_assert_str_eq(error.message, "100% wrong");
}

static void expect_failure(const char *servers, const char *token, const char *words)
{
    use(servers, token);
    cr_assert_not(send_as("GET", NULL));
    cr_assert(strstr(error.message, words), "%s", error.message);
}

Test(client, each_failure_says_what_to_do_next)
{
    const char *strict = stub_url(0, 401, "{'error': {'code': 'unauthorized', 'message': 'no'}}");
    expect_failure(dead_url(), NULL, "berth dev");
    expect_failure(strict, NULL, "needs a token");
    expect_failure(strict, "secret", "does not accept this token");
    expect_failure(stub_url(1, 404, "<html>"), NULL, "not as Berth does");
}

Test(client, behind_a_proxy_that_timed_out_the_server_may_have_acted)
{
    expect_failure(stub_url(0, 504, "<html>"), NULL, "status 504");
    cr_expect_str_eq(error.code, CLIENT_BROKEN);
    expect_failure(stub_url(1, 404, "<html>"), NULL, "status 404");
    cr_expect_str_eq(error.code, CLIENT_UNREACHABLE);
}

Test(client, a_bad_url_or_token_is_refused_before_any_call)
{
    const char *const bad[] = {"", ",", "ftp://host", "http://", "http://me:secret@host", "http://host:port", "a b"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        cr_assert_null(client_new(&(struct client_config){bad[i]}, &error), "%s", bad[i]);
        cr_assert(g_str_equal(error.field, "server") && !strstr(error.message, "secret"));
    }
    cr_assert_null(client_new(&(struct client_config){dead_url(), "one\r\nX-Other: two"}, &error));
    cr_assert_str_eq(error.field, "token");
}

Test(client, a_proxy_is_not_used_for_this_machine)
{
    g_setenv("http_proxy", dead_url(), TRUE);
    g_unsetenv("no_proxy");
    g_unsetenv("NO_PROXY");
    use(stub_url(0, 200, "{}"), NULL);
    cr_assert(send_as("GET", NULL), "%s", error.message);
}

static bool collect(void *text, struct bytes data)
{
    g_string_append_len(text, data.data, (gssize)data.length);
    return true;
}

Test(client, a_stream_gets_only_the_body_of_the_answer_that_succeeded)
{
    use(textf("%s,%s", stub_url(0, 503, UNAVAILABLE), stub_url(1, 200, "line\n")), NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    cr_assert(
        client_send(client, &(struct client_request){.path = "/", .on_data = collect, .context = text}, NULL, &error));
    cr_assert_str_eq(text->str, "line\n");
}

Test(client, an_interrupt_ends_one_wait_and_no_more)
{
    use(stub_url(0, 200, "{}"), NULL);
    client_interrupt(client);
    cr_assert_not(client_wait(client, NULL, 0, CLIENT_NO_TIMEOUT));
    cr_assert(send_as("GET", NULL));
}
