#include <criterion/criterion.h>
#include <string.h>

#include "storage/transport/url.h"

TestSuite(store_url, .timeout = 120);

static char *describe(const struct store_url *url)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "%s|%s|", url->user ? url->user : "-", url->password ? url->password : "-");
    for (unsigned i = 0; i < url->address_count; i++)
        g_string_append_printf(text, "%s %d|", url->addresses[i].host, url->addresses[i].port);
    g_string_append_printf(text, "%s|%u|%s%s", url->master ? url->master : "-", url->database, url->shown,
                           url->uses_tls ? "|TLS" : "");
    return g_string_free(text, false);
}

Test(store_url, every_form_is_read_and_shown_without_its_credentials)
{
    static const char *const cases[][2] = {
        {"redis://db", "-|-|db 6379|-|0|redis://db"},
        {" REDIS://db:7000/3\r\n", "-|-|db 7000|-|3|redis://db:7000/3"},
        {"rediss://ann:pw@db.lab:1/", "ann|pw|db.lab 1|-|0|rediss://db.lab:1/|TLS"},
        {"redis://:pw@[::1]:7000", "-|pw|::1 7000|-|0|redis://[::1]:7000"},
        {"redis://pw@db", "-|pw|db 6379|-|0|redis://db"},
        {"redis://a%40b:p%2F%25@db", "a@b|p/%|db 6379|-|0|redis://db"},
        {"redis://ann:p@s/s:w?rd#@db", "ann|p@s/s:w?rd#|db 6379|-|0|redis://db"},
        {"unix:///run/a@b.sock", "-|-|/run/a@b.sock 0|-|0|unix:///run/a@b.sock"},
        {"unix://ann:pw@/run/r.sock", "ann|pw|/run/r.sock 0|-|0|unix:///run/r.sock"},
        {"sentinel://:pw@a,b:5/main/2", "-|pw|a 26379|b 5|main|2|sentinel://a,b:5/main/2"},
        {"sentinel+tls://a,b/main", "-|-|a 26379|b 26379|main|0|sentinel+tls://a,b/main|TLS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct error error;
        struct store_url *url = store_url_parse(cases[i][0], &error);
        cr_assert_not_null(url, "%s: %s", cases[i][0], error.message);
        g_autofree char *description = describe(url);
        cr_expect_str_eq(description, cases[i][1]);
        store_url_free(url);
    }
}

Test(store_url, a_bad_one_is_refused_with_its_fault_and_none_of_its_text)
{
    g_autofree char *long_path = g_strdup_printf("unix:///%0200d", 0);
    const char *const cases[][2] = {
        {"", "must start with"},
        {"http://:hunter2@db", "must start with"},
        {"redis://", "host name"},
        {"redis://ann:hunter2", "port"},
        {"redis://db:0", "port"},
        {"redis://db:65536", "port"},
        {"redis://::1", "brackets"},
        {"redis://[::1]x", "host name"},
        {"redis://db/hunter2", "database"},
        {"redis://db?password=hunter2", "no query"},
        {"redis://:hunter2%@db", "escape"},
        {"redis://:hunter2%00@db", "escape"},
        {"redis://a,b", "several hosts"},
        {"unix://relative", "absolute path"},
        {long_path, "107 bytes"},
        {"sentinel://a:1", "master's name"},
        {"sentinel://a,,b/main", "host name"},
        {"sentinel://a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a/main", "more than 16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct error error;
        cr_assert_null(store_url_parse(cases[i][0], &error), "%s", cases[i][0]);
        cr_expect_not_null(strstr(error.message, cases[i][1]), "%s: %s", cases[i][0], error.message);
        cr_expect_null(strstr(error.message, "hunter2"));
    }
}
