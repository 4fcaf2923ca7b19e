#include <criterion/criterion.h>

#include "api/http/connection_limit.h"

TestSuite(connection_limit, .timeout = 120);

static struct connection_limit limit;
static struct connection_slot slots[8], newcomer;

/* Fills the limit with connections of these peers, oldest first: s for a stranger, c for a client, n for a node. */
static void fill(const char *peers)
{
    connection_limit_init(&limit, strlen(peers));
    for (size_t i = 0; peers[i]; i++) {
        cr_assert_null(connection_limit_add(&limit, &slots[i]));
        connection_limit_touch(&limit, &slots[i],
                               peers[i] == 's'   ? PEER_STRANGER
                               : peers[i] == 'c' ? PEER_CLIENT
                                                 : PEER_NODE);
    }
}

static unsigned count_all(void)
{
    return limit.counts[PEER_STRANGER] + limit.counts[PEER_CLIENT] + limit.counts[PEER_NODE];
}

Test(connection_limit, a_flood_of_strangers_displaces_the_oldest_stranger)
{
    fill("ncss");
    cr_assert_eq(connection_limit_add(&limit, &newcomer), &slots[2]);
    cr_assert_eq(count_all(), 4);
}

Test(connection_limit, many_clients_do_not_displace_one_who_has_just_arrived)
{
    fill("nscc");
    cr_assert_eq(connection_limit_add(&limit, &newcomer), &slots[2]);
}

Test(connection_limit, a_request_puts_its_connection_last_in_line)
{
    fill("ccc");
    connection_limit_touch(&limit, &slots[0], PEER_CLIENT);
    cr_assert_eq(connection_limit_add(&limit, &newcomer), &slots[1]);
}

Test(connection_limit, nodes_are_never_displaced)
{
    fill("nnn");
    cr_assert_null(connection_limit_add(&limit, &newcomer));
}

Test(connection_limit, a_displaced_connection_stays_out)
{
    fill("ss");
    struct connection_slot *displaced = connection_limit_add(&limit, &newcomer);
    connection_limit_touch(&limit, displaced, PEER_NODE);
    connection_limit_remove(&limit, displaced);
    cr_assert_eq(count_all(), 2);
    cr_assert_eq(limit.counts[PEER_NODE], 0);
}
