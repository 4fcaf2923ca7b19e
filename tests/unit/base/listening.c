#include "base/listening.h"

#include <criterion/criterion.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/folder.h"

TestSuite(listening, .timeout = 120);

/* Only the socket's address matters here, so it never listens. Returns its port. */
static int publish(const void *place, socklen_t length, int *file)
{
    struct error error;
    struct sockaddr_in6 bound;
    int listener = socket(((const struct sockaddr *)place)->sa_family, SOCK_STREAM, 0);
    if (listener < 0)
        cr_skip_test("this machine has no IPv6");
    setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    cr_assert_eq(bind(listener, place, length), 0);
    cr_assert_eq(getsockname(listener, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}), 0);
    cr_assert_geq(*file = listening_publish(folder_root(), listener, &error), 0, "%s", error.message);
    return ntohs(bound.sin6_port);
}

Test(listening, a_server_on_every_ipv6_address_has_those_of_ipv4_too)
{
    int published, port = publish(&(struct sockaddr_in6){AF_INET6}, sizeof(struct sockaddr_in6), &published);
    int file = listening_open(folder_root());
    cr_expect(listening_covers(file, "::1", port) && listening_covers(file, "127.0.0.2", port));
    cr_expect_not(listening_covers(file, "::1", port + 1));
}

Test(listening, a_server_that_began_after_the_client_looked_does_not_vouch_for_its_connection)
{
    struct sockaddr_in any = {AF_INET};
    int published, port = publish(&any, sizeof any, &published);
    int file = listening_open(folder_root());
    cr_expect(listening_covers(file, "127.0.0.1", port));
    cr_expect_not(listening_covers(file, "::1", port));
    close(published);
    cr_expect_not(listening_covers(file, "127.0.0.1", port));

    int next_port = publish(&any, sizeof any, &published);
    cr_expect_not(listening_covers(file, "127.0.0.1", port) || listening_covers(file, "127.0.0.1", next_port));
    cr_expect(listening_covers(listening_open(folder_root()), "127.0.0.1", next_port));
}
