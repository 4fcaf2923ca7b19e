#include "cli/slurm/hostlist.h"

#include <criterion/criterion.h>

TestSuite(hostlist, .timeout = 120);

static void expect_names(const char *list, const char *expected)
{
    struct error error;
    g_auto(GStrv) names = hostlist_expand(list, &error);
    cr_assert_not_null(names, "%s", error.message);
    g_autofree char *joined = g_strjoinv(" ", names);
    cr_expect_str_eq(joined, expected);
}

Test(hostlist, ranges_expand_in_order_and_keep_their_padding)
{
    expect_names("gpu[08-10,12],login", "gpu08 gpu09 gpu10 gpu12 login");
    expect_names("b2, a1\nb2", "b2 a1 b2");
    expect_names("r[1-2]n[9-10].lan", "r1n9.lan r1n10.lan r2n9.lan r2n10.lan");
    expect_names("", "");
}

Test(hostlist, a_bad_or_endless_list_is_refused)
{
    const char *lists[] = {"n[", "n]", "n[]", "n[2-1]", "n[1,]", "n[a]", "n[1-]", "n[[1]]", "n[0-99999999999]"};
    for (size_t at = 0; at < G_N_ELEMENTS(lists); at++) {
        struct error error;
        cr_expect_null(hostlist_expand(lists[at], &error), "%s", lists[at]);
    }
}

Test(hostlist, a_folded_list_expands_to_the_same_names)
{
    const char *cases[][2] = {{"a1 a2 a3 a5 b", "a[1-3,5],b"},
                              {"n9 n10 n011 n012 n13", "n[9-10,011-012,13]"},
                              {"n2 n1 n1 m1", "n[2,1,1],m1"},
                              {"n099 n100 n n", "n[099-100],n,n"}};
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        g_auto(GStrv) names = g_strsplit(cases[at][0], " ", -1);
        g_autofree char *folded = hostlist_fold((const char *const *)names, g_strv_length(names));
        cr_expect_str_eq(folded, cases[at][1]);
        expect_names(folded, cases[at][0]);
    }
}

Test(hostlist, a_set_is_sorted_by_number_and_has_each_name_once)
{
    g_autofree char *folded = hostlist_fold_sorted((const char *[]){"n10", "n9", "a", "n10", "n8"}, 5);
    cr_expect_str_eq(folded, "a,n[8-10]");
}
