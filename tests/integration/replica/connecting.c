/* Redis as people run it. */
#include "integration/replica/common.h"
#include "support/certificate.h"
#include "support/port.h"

TestSuite(connecting, .timeout = 120);

static void expect_serves(const char *const *flags)
{
    struct test_server *leader = test_server_start(flags), *follower = test_server_start(flags);
    submit_patiently(follower, "job");
    cr_expect_str_eq(job_names(leader), "job ");
    test_server_stop(follower);
    test_server_stop(leader);
    cr_expect_not(process_printed(leader->process, "hunter2"));
}

static void expect_unready(const char *const *flags, const char *cause)
{
    struct test_server *server = launch_server(flags);
    WAIT_UNTIL(server_is_unready_for(server, cause));
    cr_expect_null(strstr(server_ask(server, .path = "/readyz")->body->str, "hunter"));
    test_server_stop(server);
    cr_expect_not(process_printed(server->process, "hunter"));
}

static void expect_refused(const char *const *flags, const char *cause)
{
    struct test_server *server = launch_server(flags);
    cr_expect_neq(process_wait(server->process), 0);
    cr_expect(process_printed(server->process, cause), "%s", process_log(server->process));
}

static const char *url_as(const struct redis *redis, const char *credentials)
{
    return textf("redis://%s@127.0.0.1:%d", credentials, redis->port);
}

Test(connecting, a_password_is_used_and_never_shown)
{
    struct redis *redis = redis_start(WORDS("--requirepass", "hunter2/@"));
    expect_serves(WORDS("--redis", url_as(redis, ":hunter2%2F%40")));
    expect_unready(WORDS("--redis", url_as(redis, ":hunter3")), "refuses the user or the password");
    expect_unready(WORDS("--redis", redis->url), "wants a password");
}

Test(connecting, a_password_is_not_shown_when_redis_quotes_it)
{
    struct redis *redis = redis_start(WORDS("--rename-command", "AUTH", ""));
    expect_unready(WORDS("--redis", url_as(redis, ":hunter2")), "refuses AUTH");
}

Test(connecting, an_acl_user_needs_only_the_keys_and_channels_of_the_prefix)
{
    struct redis *redis = redis_start(NULL);
    redis_call(redis, "ACL SETUSER berth on >hunter2 ~{berth}:* &{berth}:* +@all -@dangerous");
    expect_serves(WORDS("--redis", url_as(redis, "berth:hunter2")));
    redis_call(redis, "ACL SETUSER berth -hdel");
    expect_unready(WORDS("--redis", url_as(redis, "berth:hunter2")), "HDEL");
    redis_call(redis, "ACL SETUSER berth +hdel resetchannels");
    expect_unready(WORDS("--redis", url_as(redis, "berth:hunter2")), "channel");
}

Test(connecting, a_unix_socket_serves)
{
    expect_serves(WORDS("--redis", textf("unix://%s", redis_start(NULL)->socket_path)));
}

static int start_tls_redis(struct certificate certificate)
{
    int port = port_reserve();
    redis_start(WORDS("--tls-port", textf("%d", port), "--tls-cert-file", certificate.cert_path, "--tls-key-file",
                      certificate.key_path, "--tls-auth-clients", "no"));
    return port;
}

Test(connecting, tls_carries_commits_larger_than_its_records_and_the_sockets_buffer)
{
    struct certificate certificate = certificate_make("redis");
    const char *const *flags = WORDS("--redis", textf("rediss://127.0.0.1:%d", start_tls_redis(certificate)),
                                     "--redis-ca", certificate.cert_path);
    struct test_server *leader = test_server_start(flags), *follower = test_server_start(flags);
    g_autoptr(GString) jobs = g_string_new("[");
    for (int i = 0; i < 200; i++)
        g_string_append_printf(jobs, "%s{'command': 'echo %010000d'}", i ? "," : "", i);
    server_call(follower, "POST", "/v1/jobs", g_string_append_c(jobs, ']')->str);
    cr_expect_eq(json_get_integer(json_get(server_get(follower, "/v1/cluster"), "tasks"), "pending", 0), 200);
    test_server_stop(follower);
    test_server_stop(leader);
}

Test(connecting, tls_refuses_another_authority_and_another_name)
{
    struct certificate certificate = certificate_make("redis");
    int port = start_tls_redis(certificate);
    expect_unready(
        WORDS("--redis", textf("rediss://127.0.0.1:%d", port), "--redis-ca", certificate_make("other").cert_path),
        "certificate is refused");
    expect_unready(WORDS("--redis", textf("rediss://localhost:%d", port), "--redis-ca", certificate.cert_path),
                   "certificate is refused");
    expect_refused(WORDS("--redis", textf("rediss://127.0.0.1:%d", port), "--redis-ca", folder_path("missing")),
                   "--redis-ca");
}

Test(connecting, cluster_mode_is_refused)
{
    struct redis *redis = redis_start(WORDS("--cluster-enabled", "yes", "--cluster-port", textf("%d", port_reserve())));
    expect_refused(WORDS("--redis", redis->url), "cluster mode");
}

Test(connecting, redis_wait_lets_no_replica_show_a_write_until_a_copy_has_it)
{
    struct redis *primary = redis_start(NULL), *copy = start_redis_copy(primary);
    const char *const *flags = WORDS("--redis", primary->url, "--redis-wait", "1");
    struct test_server *leader = test_server_start(flags), *follower = test_server_start(flags);
    submit_patiently(follower, "copied");
    cr_expect_str_eq(redis_call(copy, "HLEN {berth}:records:jobs"), "1");

    process_signal(copy->process, SIGSTOP);
    const struct reply *reply = reply_wait(begin_named(leader, "uncopied"));
    cr_expect(reply->status == 503 && strstr(reply_error(reply, "message"), "--redis-wait"), "%s", reply->body->str);
    cr_expect_eq(server_ask(follower, .path = "/v1/jobs")->status, 503);
    process_signal(copy->process, SIGCONT);
    submit_patiently(follower, "after");
    test_server_stop(follower);
    test_server_stop(leader);
}

static struct redis *start_sentinel(const struct redis *primary)
{
    static struct redis sentinel;
    sentinel.port = port_reserve();
    sentinel.socket_path = folder_path("sentinel.sock");
    const char *config = textf("bind 127.0.0.1\nport %d\nunixsocket %s\ndir %s\nsentinel monitor main 127.0.0.1 %d 1\n"
                               "sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000\n",
                               sentinel.port, sentinel.socket_path, folder_root(), primary->port);
    sentinel.process = process_start("sentinel", WORDS("redis-sentinel", folder_write("sentinel.conf", config)), NULL);
    WAIT_UNTIL(strstr(redis_call(&sentinel, "SENTINEL replicas main"), "master-link-status\nok"));
    return &sentinel;
}

Test(connecting, a_primary_that_sentinel_replaces_is_left_while_it_still_takes_writes)
{
    struct redis *primary = redis_start(NULL), *copy = start_redis_copy(primary), *sentinel = start_sentinel(primary);
    const char *url = textf("sentinel://127.0.0.1:%d,127.0.0.1:%d/main", port_reserve(), sentinel->port);
    struct test_server *leader = test_server_start(WORDS("--redis", url)),
                       *follower = test_server_start(WORDS("--redis", url));
    submit_patiently(follower, "before");
    WAIT_UNTIL(g_str_equal(redis_call(copy, "HLEN {berth}:records:jobs"), "1"));

    WAIT_UNTIL(g_str_equal(redis_call(sentinel, "SENTINEL failover main"), "OK"));
    const char *moved = textf("primary is 127.0.0.1:%d", copy->port);
    WAIT_UNTIL(process_printed(leader->process, moved) && process_printed(follower->process, moved));
    submit_patiently(follower, "after");
    cr_expect_str_eq(redis_call(copy, "HLEN {berth}:records:jobs"), "2");
    cr_expect_str_eq(job_names(leader), "before after ");

    expect_unready(WORDS("--redis", textf("sentinel://127.0.0.1:%d/other", sentinel->port)), "no master named other");
    expect_refused(WORDS("--redis", textf("redis://127.0.0.1:%d", sentinel->port)), "is a Sentinel");
    test_server_stop(follower);
    test_server_stop(leader);
}

Test(connecting, through_sentinel_a_write_waits_for_a_redis_replica_but_not_for_ever_for_a_frozen_one)
{
    struct redis *primary = redis_start(WORDS("--repl-timeout", "600")), *copy = start_redis_copy(primary);
    const char *url = textf("sentinel://127.0.0.1:%d/main", start_sentinel(primary)->port);
    struct test_server *server = test_server_start(WORDS("--redis", url));
    submit_patiently(server, "copied");
    cr_expect_str_eq(redis_call(copy, "HLEN {berth}:records:jobs"), "1");

    process_signal(copy->process, SIGSTOP);
    WAIT_UNTIL(reply_wait(begin_named(server, "held"))->status == 201);
    const char *lag = strstr(redis_call(primary, "INFO replication"), ",lag=");
    cr_assert_not_null(lag, "Redis still counts the replica as connected");
    cr_expect_geq(strtol(lag + strlen(",lag="), NULL, 10), 4, "the write went on while the replica seemed alive");

    process_kill(copy->process);
    submit_patiently(server, "alone");
    test_server_stop(server);
}

Test(connecting, tls_reaches_both_the_sentinel_and_the_primary_that_it_names)
{
    struct certificate certificate = certificate_make("redis");
    int port = port_reserve();
    const char *config =
        textf("bind 127.0.0.1\nport 0\ntls-port %d\ntls-cert-file %s\ntls-key-file %s\ntls-ca-cert-file %s\n"
              "tls-auth-clients no\ntls-replication yes\ndir %s\nsentinel monitor main 127.0.0.1 %d 1\n",
              port, certificate.cert_path, certificate.key_path, certificate.cert_path, folder_root(),
              start_tls_redis(certificate));
    process_start("sentinel", WORDS("redis-sentinel", folder_write("sentinel.conf", config)), NULL);
    const char *url = textf("sentinel+tls://127.0.0.1:%d/main", port);
    expect_serves(WORDS("--redis", url, "--redis-ca", certificate.cert_path));
    expect_unready(WORDS("--redis", url, "--redis-ca", certificate_make("other").cert_path), "certificate is refused");
}
