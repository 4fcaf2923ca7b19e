/* Learned run times through the API. */
#include <criterion/criterion.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(prediction_routes, .timeout = 120);

static const cJSON *job_of(const struct test_server *server, const char *id)
{
    return server_get(server, textf("/v1/jobs/%s", id));
}

Test(prediction_routes, a_job_shows_what_its_like_has_taught_even_after_a_restart)
{
    struct test_server *server = test_server_start(NULL);
    const char *first = server_submit(server, "{'command': 'a', 'name': 'test'}");
    const char *attempt = server_run_attempt(server, "n");
    expect_like(job_of(server, first), "{'state': 'running', 'expected_run_time': null, 'expected_end': null}");
    server_beat(server, "n", textf("{'finished': [{'id': '%s', 'exit_code': 0}]}", attempt));

    const char *next = server_submit(server, "{'command': 'a', 'name': 'test', 'held': true}");
    double seconds = cJSON_GetNumberValue(json_get(job_of(server, next), "expected_run_time"));
    cr_assert_geq(seconds, 1);
    process_kill(server->process);
    test_server_restart(server);
    cr_assert_eq(cJSON_GetNumberValue(json_get(job_of(server, next), "expected_run_time")), seconds);
    expect_like(job_of(server, next), "{'expected_end': null}");

    server_call(server, "PATCH", textf("/v1/jobs/%s", next), "{'held': false}");
    server_run_attempt(server, "n");
    cr_assert_not_null(json_get_text(job_of(server, next), "expected_end", NULL));
    test_server_stop(server);
}
