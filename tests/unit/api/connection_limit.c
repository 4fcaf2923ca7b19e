#include <criterion/criterion.h>

#include "api/http/connection_limit.h"

TestSuite(crowd, .timeout = 120);

static struct crowd crowd;
static struct crowd_member members[8], newcomer;

/* Fills a crowd with members of these ranks, oldest first: s for a stranger, c for a client, n for a node. */
static void fill(const char *ranks)
{
    crowd_init(&crowd, strlen(ranks));
    for (size_t i = 0; ranks[i]; i++) {
        cr_assert_null(crowd_join(&crowd, &members[i]));
        crowd_promote(&crowd, &members[i],
                      ranks[i] == 's'   ? CROWD_STRANGER
                      : ranks[i] == 'c' ? CROWD_CLIENT
                                        : CROWD_NODE);
    }
}

Test(crowd, a_flood_of_strangers_displaces_the_oldest_stranger)
{
    fill("ncss");
    cr_assert_eq(crowd_join(&crowd, &newcomer), &members[2]);
    cr_assert_eq(crowd_size(&crowd), 4);
}

Test(crowd, many_clients_do_not_displace_one_who_has_just_arrived)
{
    fill("nscc");
    cr_assert_eq(crowd_join(&crowd, &newcomer), &members[2]);
}

Test(crowd, a_request_puts_its_connection_last_in_line)
{
    fill("ccc");
    crowd_promote(&crowd, &members[0], CROWD_CLIENT);
    cr_assert_eq(crowd_join(&crowd, &newcomer), &members[1]);
}

Test(crowd, nodes_are_never_displaced)
{
    fill("nnn");
    cr_assert_null(crowd_join(&crowd, &newcomer));
}

Test(crowd, a_displaced_member_stays_out)
{
    fill("ss");
    struct crowd_member *displaced = crowd_join(&crowd, &newcomer);
    crowd_promote(&crowd, displaced, CROWD_NODE);
    crowd_leave(&crowd, displaced);
    cr_assert_eq(crowd_size(&crowd), 2);
    cr_assert_eq(crowd.counts[CROWD_NODE], 0);
}
