#include <criterion/criterion.h>

#include "api/handler/uri.h"

TestSuite(uri, .timeout = 120);

static const struct route ROUTES[] = {
    {"GET", "/v1/jobs", .query = "state label* limit"},
    {"POST", "/v1/jobs"},
    {"GET", "/v1/jobs/{id}"},
    {"POST", "/v1/nodes/{name}/logs/{read}"},
    {0},
};
static const struct route *const TABLES[] = {ROUTES, NULL};

static struct uri uri;
static struct error error;

/* The route, if the request is good in every way. */
static const struct route *admit(const char *method, const char *text)
{
    uri_release(&uri);
    const struct route *route = uri_parse(&uri, text, &error) ? uri_route(&uri, method, TABLES, &error) : NULL;
    return route && uri_check_query(&uri, route, &error) ? route : NULL;
}

Test(uri, parameters_are_decoded_after_the_path_is_split)
{
    cr_assert_eq(admit("POST", "/v1/nodes/a%2Fb+c/logs/r%C3%A9"), &ROUTES[3]);
    cr_assert_str_eq(uri.parameters[0], "a/b+c");
    cr_assert_str_eq(uri.parameters[1], "ré");
}

Test(uri, an_escaped_slash_does_not_separate_segments)
{
    cr_assert_null(admit("GET", "/v1%2Fjobs"));
    cr_assert_eq(error.kind, ERROR_NOT_FOUND);
}

Test(uri, a_slash_at_the_end_is_ignored)
{
    cr_assert_eq(admit("GET", "/v1/jobs/"), &ROUTES[0]);
}

Test(uri, a_path_matches_whole_or_not_at_all)
{
    const char *paths[] = {"/",         "/v1",        "/v1/job",      "/v1/jobsx",
                           "/v1//jobs", "/v1/jobs//", "/v1/jobs/a/b", "/1/2/3/4/5/6/7/8"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        cr_assert_null(admit("GET", paths[i]), "%s", paths[i]);
        cr_assert_eq(error.kind, ERROR_NOT_FOUND, "%s", paths[i]);
    }
}

Test(uri, bad_escapes_nul_and_bad_utf8_are_refused)
{
    const char *texts[] = {"",         "v1/jobs",       "/v1/jobs/%",          "/v1/jobs/%4",      "/v1/jobs/%zz",
                           "/v1/%ff/", "/v1/jobs/a%00", "/v1/jobs?state=%00b", "/v1/jobs?%c0%af=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        cr_assert_null(admit("GET", texts[i]), "%s", texts[i]);
        cr_assert_eq(error.kind, ERROR_MALFORMED, "%s", texts[i]);
    }
}

Test(uri, a_wrong_method_is_told_the_right_ones)
{
    cr_assert_null(admit("PUT", "/v1/jobs"));
    cr_assert_eq(error.kind, ERROR_METHOD);
    cr_assert(strstr(error.message, "GET, POST"));
}

Test(uri, a_query_is_split_at_the_first_equals_sign_of_each_item)
{
    cr_assert(admit("GET", "/v1/jobs?label=team=a+b%26c&&state&label=?"));
    const struct query_item expected[] = {{"label", "team=a b&c"}, {"state", ""}, {"label", "?"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        cr_assert_str_eq(uri.query[i].name, expected[i].name);
        cr_assert_str_eq(uri.query[i].value, expected[i].value);
    }
    cr_assert_null(uri.query[G_N_ELEMENTS(expected)].name);
}

Test(uri, an_unknown_parameter_is_told_the_nearest_known_one)
{
    cr_assert_null(admit("GET", "/v1/jobs?lable=a"));
    cr_assert_str_eq(error.field, "lable");
    cr_assert(strstr(error.message, "'label'"));
    cr_assert_null(admit("GET", "/v1/jobs?lim=1"));
    cr_assert_null(admit("GET", "/v1/jobs?=1"));
    cr_assert_null(admit("POST", "/v1/jobs?limit=1"));
    cr_assert_eq(error.kind, ERROR_INVALID);
}

Test(uri, only_a_starred_parameter_may_repeat)
{
    cr_assert(admit("GET", "/v1/jobs?label=a&label=b"));
    cr_assert_null(admit("GET", "/v1/jobs?limit=1&state=a&limit=2"));
    cr_assert_str_eq(error.field, "limit");
}
