#include "base/readiness.h"

#include <criterion/criterion.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "support/folder.h"

TestSuite(readiness, .timeout = 120);

static int open_manager(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, folder_path("notify"), sizeof address.sun_path);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    cr_assert_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    g_setenv("NOTIFY_SOCKET", address.sun_path, true);
    return fd;
}

static void expect_told(int manager_fd, const char *expected)
{
    char message[256] = "";
    recv(manager_fd, message, sizeof message - 1, 0);
    cr_expect_str_eq(message, expected, "told \"%s\", not \"%s\"", message, expected);
}

Test(readiness, a_daemon_in_trouble_starts_when_its_patience_ends_and_tells_only_changes)
{
    int manager_fd = open_manager();
    struct readiness readiness = readiness_begin(3600000);
    readiness_report(&readiness, "away");
    expect_told(manager_fd, "STATUS=away");
    readiness_report(&readiness, "away");
    expect_told(manager_fd, "");
    readiness.patient_until_ms = 0;
    readiness_report(&readiness, "away");
    expect_told(manager_fd, "READY=1\nSTATUS=away");
    readiness_report(&readiness, NULL);
    expect_told(manager_fd, "STATUS=");
}

Test(readiness, a_trouble_of_several_lines_stays_one_status)
{
    int manager_fd = open_manager();
    struct readiness readiness = readiness_begin(3600000);
    readiness_report(&readiness, "one\nREADY=1");
    expect_told(manager_fd, "STATUS=one READY=1");
}
