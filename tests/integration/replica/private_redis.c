/* The Redis that a server keeps for itself. */
#include <sys/stat.h>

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
