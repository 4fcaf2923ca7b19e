/* The Redis that a server keeps for itself. */
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "integration/replica/common.h"

TestSuite(private_redis, .timeout = 120);

static struct redis redis_of(const struct test_server *server)
{
    return (struct redis){.socket_path = textf("%s/redis/socket", server->data_dir)};
}

static pid_t pid_of(const struct redis *redis)
{
    const char *line = strstr(redis_call(redis, "INFO server"), "process_id:");
    return line ? (pid_t)strtol(line + strlen("process_id:"), NULL, 10) : 0;
}

Test(private_redis, it_dies_with_a_killed_server_and_the_next_has_all_that_was_acknowledged)
{
    struct test_server *server = test_server_start(NULL);
    struct redis redis = redis_of(server);
    submit_patiently(server, "kept");
    cr_expect_str_eq(redis_call(&redis, "CONFIG GET appendfsync"), "appendfsync\nalways\n");
    cr_expect_str_eq(redis_call(&redis, "CONFIG GET port"), "port\n0\n");
    process_kill(server->process);
    WAIT_UNTIL(pid_of(&redis) == 0);
    test_server_restart(server);
    cr_expect_str_eq(job_names(server), "kept ");
    test_server_stop(server);
    cr_expect_eq(pid_of(&redis), 0);
}

Test(private_redis, it_is_started_again_when_it_dies)
{
    struct test_server *server = test_server_start(NULL);
    struct redis redis = redis_of(server);
    submit_patiently(server, "before");
    pid_t pid = pid_of(&redis);
    cr_assert_gt(pid, 0);
    kill(pid, SIGKILL);
    submit_patiently(server, "after");
    cr_expect_str_eq(job_names(server), "before after ");
    cr_expect(process_printed(server->process, "starting it again"));
    test_server_stop(server);
}

Test(private_redis, it_starts_after_a_power_cut_has_torn_its_last_write_which_is_kept_aside)
{
    static const char torn[4096] = "*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$";
    struct test_server *server = test_server_start(NULL);
    submit_patiently(server, "before");
    process_kill(server->process);
    struct redis redis = redis_of(server);
    WAIT_UNTIL(pid_of(&redis) == 0);
    int fd = open(textf("%s/redis/appendonlydir/appendonly.aof.1.incr.aof", server->data_dir), O_WRONLY | O_APPEND);
    cr_assert_eq(write(fd, torn, sizeof torn), (ssize_t)sizeof torn);
    close(fd);

    test_server_restart(server);
    submit_patiently(server, "after");
    test_server_stop(server);
    test_server_restart(server);
    cr_expect_str_eq(job_names(server), "before after ");
    test_server_stop(server);

    glob_t copies;
    cr_assert_eq(glob(textf("%s/redis/torn-*.aof", server->data_dir), 0, NULL, &copies), 0);
    cr_expect_eq(copies.gl_pathc, 1);
    g_autofree char *copy = NULL;
    gsize length = 0;
    cr_assert(g_file_get_contents(copies.gl_pathv[0], &copy, &length, NULL));
    cr_expect(length >= sizeof torn && memcmp(copy + length - sizeof torn, torn, sizeof torn) == 0);
    globfree(&copies);
}

/* Only this test's processes see it. */
static bool mount_small_disk(const char *path)
{
    return mkdir(path, 0700) == 0 && unshare(CLONE_NEWNS) == 0 &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 && mount("tmpfs", path, "tmpfs", 0, "size=8m") == 0;
}

Test(private_redis, a_disk_without_room_for_a_commit_is_named_and_all_resumes_when_it_has_some)
{
    const char *disk = folder_path("disk"), *filler = folder_path("disk/filler");
    if (!mount_small_disk(disk))
        cr_skip_test("it takes root to mount a small disk");
    struct test_server *server = test_server_start(WORDS("--data-dir", disk));
    submit_patiently(server, "before");
    int fd = open(filler, O_WRONLY | O_CREAT, 0600);
    cr_assert_eq(posix_fallocate(fd, 0, 6 << 20), 0);
    close(fd);

    int number = 0;
    WAIT_UNTIL(server_ask(server, "POST", "/v1/jobs",
                          jsonf("{'name': 'large', 'command': '#!/bin/sh\\n# %0*d'}", 280000, number++))
                   ->status == 503);
    WAIT_UNTIL(server_is_unready_for(server, "the disk under the private Redis"));
    unlink(filler);
    submit_patiently(server, "after");
    const char *names = job_names(server);
    cr_expect(g_str_has_prefix(names, "before ") && g_str_has_suffix(names, "after "), "%s", names);
    test_server_stop(server);
    umount2(disk, MNT_DETACH);
}

Test(private_redis, a_long_data_directory_with_odd_characters_serves_and_is_private)
{
    const char *data_dir = folder_path("it's \"a\" #%0200d/data", 0);
    struct test_server *server = test_server_start(WORDS("--data-dir", data_dir));
    submit_patiently(server, "job");
    struct stat status;
    cr_assert_eq(stat(textf("%s/redis", data_dir), &status), 0);
    cr_expect_eq(status.st_mode & 0077, 0);
    test_server_stop(server);
}

Test(private_redis, a_data_directory_in_use_is_refused)
{
    struct test_server *first = test_server_start(NULL), *second = launch_server(WORDS("--data-dir", first->data_dir));
    cr_expect_neq(process_wait(second->process), 0);
    cr_expect(process_printed(second->process, "in use"));
    submit_patiently(first, "job");
    test_server_stop(first);
}

Test(private_redis, a_missing_redis_server_is_named_with_its_package)
{
    struct test_server *server = test_server_launch(NULL, WORDS(textf("PATH=%s", folder_root())));
    cr_expect_neq(process_wait(server->process), 0);
    cr_expect(process_printed(server->process, "apt install redis-server"), "%s", process_log(server->process));
}
