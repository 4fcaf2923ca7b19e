#include "support/port.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int port_reserve(void)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    cr_assert(bind(holder, (struct sockaddr *)&address, size) == 0);
    cr_assert(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0);
    cr_assert(getsockname(holder, (struct sockaddr *)&address, &size) == 0);
    return ntohs(address.sin_port);
}

int port_connect(int port)
{
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

bool port_is_open(int port)
{
    int fd = port_connect(port);
    return fd >= 0 && close(fd) == 0;
}
