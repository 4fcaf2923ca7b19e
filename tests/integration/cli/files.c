/* Files to and from tasks, as a user moves them. The client reaches a follower, and the agent the leader. */
#include "integration/cli/shell.h"
#include "protocol/upload.h"
#include "support/expect.h"
#include "support/redis.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static struct redis *redis;
static struct test_server *near, *far;
static struct process *agent;
static const char *setup; /* of a line's environment */

/* Where the test can, tasks run under another account than its own. */
static void start_agent(void)
{
    chmod(folder_root(), 0755);
    agent = process_start("agent",
                          WORDS(BERTH_PROGRAM, "agent", "--server", far->url, "--name", "n1", "--data-dir",
                                folder_path("agent"), "--resources", "cpu=8,memory=4Gi"),
                          WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN,
                                textf("BERTH_RUN_AS=%s", geteuid() == 0 ? "nobody" : g_get_user_name())));
}

static void start_servers(const char *flag, const char *value)
{
    redis = redis_start(NULL);
    far = test_server_start(WORDS("--redis", redis->url, flag, value));
    near = test_server_start(WORDS("--redis", redis->url, flag, value));
    setup = textf("export BERTH_SERVER=%s BERTH_TOKEN=" TEST_ADMIN_TOKEN "; set -e; ", near->url);
}

static void start(void)
{
    start_servers(NULL, NULL);
    start_agent();
}

#define begin(...) shell_begin(textf("%s%s", setup, textf(__VA_ARGS__)))
#define run(...) shell_wait(begin(__VA_ARGS__))
#define ok(...) shell_ok("%s%s", setup, textf(__VA_ARGS__))

static void stop(void)
{
    if (agent) {
        cr_expect_eq(process_stop(agent), 0, "%s", process_log(agent));
        cr_expect_null(strstr(folder_read(folder_path("agent/keeper.log")), "Sanitizer"));
    }
    test_server_stop(near);
    test_server_stop(far);
}

static void await_state(const char *job, const char *state)
{
    WAIT_UNTIL(g_str_equal(text_at(server_get(near, textf("/v1/tasks/%s.0", job)), "state"), state));
}

static const char *stored_parts(void)
{
    return redis_call(redis, "HLEN {berth}:records:upload_parts");
}

#define expect_refusal(pattern, ...)                      \
    do {                                                  \
        const struct shell *refused = run(__VA_ARGS__);   \
        cr_expect_neq(refused->status, 0, "%s", pattern); \
        expect_match(refused->err, pattern);              \
    } while (0)

TestSuite(files, .timeout = 120);

/* ---- cp */

Test(files, folders_go_to_a_running_task_and_come_back_after_its_end_and_a_restart_of_its_node)
{
    start();
    const char *job = ok("berth submit --cwd none -- sh -c 'until [ -e go ]; do sleep 0.02; done; rm -r in/empty'");
    await_state(job, "running");
    ok("mkdir -p in/empty 'in/a b'; head -c 3000000 /dev/urandom > 'in/a b/é'; ln -s nowhere in/link; touch go;"
       "berth cp in %s:; berth cp go %s.0:go",
       job, job);
    await_state(job, "succeeded");
    cr_assert_eq(process_stop(agent), 0);
    process_restart(agent);
    ok("rmdir in/empty; berth cp %s:in back; diff -r --no-dereference in back", job);
    cr_expect_str_eq(ok("mkdir more; touch back/own; berth cp %s:in more; berth cp %s:in/. back; berth cp %s:go more;"
                        "echo more/* back/*; find . -name '.berth-*'",
                        job, job, job),
                     "more/go more/in back/a b back/link back/own");
    stop();
}

Test(files, a_copy_has_only_the_rights_of_the_tasks_account_and_one_that_fails_leaves_nothing)
{
    start();
    const char *job = ok("berth submit --cwd none -- sh -c 'mkdir out; echo a > out/a; echo b > out/b; chmod 0 out/b'");
    await_state(job, "succeeded");
    expect_refusal("cannot read out/b: Permission denied", "berth cp %s:out copy", job);
    expect_refusal("cannot read gone: No such file", "berth cp %s:gone copy", job);
    expect_refusal("cannot write in /etc: Permission denied", "echo x > file; berth cp file %s:/etc", job);
    expect_refusal("neither a plain file nor a folder", "berth cp %s:out/a /dev/null", job);
    expect_refusal("no folder copy", "berth cp %s:out/a copy/", job);
    expect_refusal("TASK:PATH", "berth cp file copy");
    expect_refusal("only they or an admin", "BERTH_TOKEN=%s berth cp %s:out/a copy", server_token(near, "bob", "user"),
                   job);
    cr_expect_str_eq(ok("find . -maxdepth 1 -name copy -o -name '.berth-*'"), "");
    stop();
}

Test(files, a_copy_that_meets_a_folder_which_it_may_not_write_in_replaces_nothing)
{
    start();
    const char *job = ok("berth submit --cwd none -- sh -c 'mkdir -p in/m; echo old | tee in/a in/z; chmod 555 in/m'");
    await_state(job, "succeeded");
    expect_refusal("in/m/new: Permission denied",
                   "mkdir -p in/m; touch in/{a..l} in/m/new in/{n..z}; berth cp in %s:", job);
    cr_expect_str_eq(ok("cd agent/work/*/in; echo *; cat a z"), "a m z\nold\nold");
    stop();
}

Test(files, a_copy_that_is_interrupted_leaves_the_target_as_it_was_on_either_side)
{
    start();
    const char *job = ok("berth submit --cwd none -- sh -c 'truncate -s 100G large; echo old > kept'");
    await_state(job, "succeeded");
    ok("truncate -s 100G large; echo old > kept");
    const char *const lines[] = {textf("%s:large kept", job), textf("large %s:kept", job)};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        struct shell *copy = begin("exec berth cp %s", lines[i]);
        WAIT_UNTIL(*shell_run("find . -path '*/.berth-*/copy' -size +0")->out);
        process_signal(copy->process, SIGTERM);
        cr_expect_eq(shell_wait(copy)->status, 128 + SIGTERM, "%s", copy->err);
        WAIT_UNTIL(!*shell_run("find . -name '.berth-*'")->out);
    }
    cr_expect_str_eq(ok("cat kept agent/work/*/kept"), "old\nold");
    stop();
}

Test(files, a_terminal_shows_a_bar_and_run_downloads_from_each_task_and_says_what_is_missing)
{
    start();
    const struct shell *shown = shell_wait(shell_begin_on_terminal(
        textf("%sTERM=xterm berth run --cwd none --download a/b -- sh -c 'mkdir a; echo 1 > a/b; exit 3' <&-", setup)));
    cr_expect_eq(shown->status, 3);
    expect_match(shown->out, "Fetching \\[#{20}\\] 100%");
    cr_expect_str_eq(ok("berth run --cwd none -n 2 --download i -- sh -c 'echo $BERTH_TASK_INDEX > i'; cat a/b *.?/i"),
                     "1\n0\n1");
    cr_expect_str_eq(ok("berth run --cwd none --download c/. -- sh -c 'mkdir c; echo 2 > c/d'; cat c/d"), "2");
    const struct shell *missing = run("berth run --cwd none --download out -- touch other");
    cr_expect_eq(missing->status, 125);
    expect_match(missing->err, "cannot read out: No such file");
    stop();
}

/* ---- Uploads */

Test(files, an_upload_leaves_out_what_git_ignores_with_or_without_a_repository)
{
    start();
    ok("mkdir -p p/new/deep p/inner p/data; cd p; printf '*.o\\ndata/\\n' > .gitignore; echo own > inner/.gitignore;"
       "touch a.o kept.o new/b.c new/deep/b.o data/x inner/own inner/c.o; echo 'find . -type f | sort | xargs' > run;"
       "chmod +x run");
    cr_expect_str_eq(ok("berth run --upload p -- sh run"), "./.gitignore ./inner/.gitignore ./new/b.c ./run");
    cr_expect_str_eq(ok("cd p; git init -q; git add -f kept.o; git init -q inner;"
                        "berth run --upload . -- sh -c 'test -x run && touch new/b.c && sh run'"),
                     "./.gitignore ./inner/.gitignore ./inner/c.o ./kept.o ./new/b.c ./run");
    cr_expect_str_eq(ok("berth run --upload p/new -- find . -type f"), "./b.c");
    ok("git -C p config core.fsmonitor 'touch ../ran #'; berth run --upload p -- true; test ! -e ran");
    cr_expect_str_eq(ok("mkdir q; touch q/a.o; cd p; berth run --upload ../q -- ls"), "a.o");
    stop();
}

Test(files, an_upload_is_stored_once_lasts_through_a_failover_and_a_restore_and_serves_arrays_and_reruns)
{
    start_servers(NULL, NULL);
    const char *line = "berth submit -n 3 --upload p -- sh -c 'wc -c < data; exit 1'";
    const char *job = ok("mkdir p; head -c 600000 /dev/urandom > p/data; %s", line);
    ok("touch -d yesterday p/data; berth cancel $(%s); rm -r p", line);
    cr_expect_str_eq(stored_parts(), "3");
    process_kill(far->process);
    WAIT_UNTIL(run("berth backup saved")->status == 0);
    test_server_stop(near);
    redis_call(redis, "FLUSHALL");
    ok("berth restore --redis %s saved", redis->url);
    test_server_restart(far);
    test_server_restart(near);
    start_agent();
    cr_expect_str_eq(ok("berth wait %s || again=$(berth rerun %s); berth wait $again || berth logs $again.2", job, job),
                     "600000");
    cr_expect_eq(server_metric(far, "berth_http_requests_total{method=\"GET\",route=\"/v1/nodes/{name}/uploads/"
                                    "{attempt}\",code=\"200\"}"),
                 3);
    stop();
}

Test(files, an_upload_counts_in_the_quota_goes_with_its_last_job_and_a_refusal_names_the_largest_files)
{
    start_servers("--user-quota", "2Mi");
    setup = textf("%sBERTH_TOKEN=%s; ", setup, server_token(near, "ann", "user"));
    const char *job = ok("mkdir p; truncate -s 1500K p/first; touch p/small; berth submit --upload p -- true");
    expect_refusal("quota.*largest files are second \\(1.2.MiB\\)",
                   "rm p/first; truncate -s 1200K p/second; berth submit --upload p -- true");
    ok("berth cancel %s; berth submit --upload p -- true", job);
    WAIT_UNTIL(g_str_equal(stored_parts(), "5"));
    expect_refusal("at most 128 MiB. The largest files are huge \\(1.0.GiB\\), second",
                   "truncate -s 1G p/huge; berth submit --upload p -- true");
    expect_refusal("leave --cwd out", "berth submit --upload p --cwd /tmp -- true");
    stop();
}

Test(files, a_schedule_keeps_its_upload_until_it_is_replaced_or_deleted)
{
    start_servers(NULL, NULL);
    const char *set = "berth schedule set s --cron '0 0 1 1 *' --upload p -- true";
    ok("mkdir p; truncate -s 600K p/data; %s; truncate -s 300K p/data; %s", set, set);
    WAIT_UNTIL(g_str_equal(stored_parts(), "2"));
    test_server_stop(far);
    test_server_stop(near);
    test_server_restart(near);
    test_server_restart(far);
    ok("berth schedule s --json | jq .job | berth submit --dry-run -");
    cr_expect_str_eq(stored_parts(), "2");
    ok("berth schedule delete s");
    WAIT_UNTIL(g_str_equal(stored_parts(), "0"));
    stop();
}

Test(files, only_its_user_names_an_upload_only_its_node_reads_it_and_a_false_one_fails_its_job)
{
    start_servers(NULL, NULL);
    const char *ann = server_token(near, "ann", "user"), *bob = server_token(near, "bob", "user");
    const char *digest = textf("%064d", 0), *path = textf("/v1/uploads/%s", digest);
    const char *job = jsonf("{'command': 'true', 'upload': '%s'}", digest);
    expect_error(server_ask(near, "PUT", textf("%s?size=%d", path, UPLOAD_BYTES_MAX + 1), .token = ann), 413, "");
    expect_error(server_ask(near, "PUT", textf("%s?size=4&user=bob", path), .token = ann), 403, "");
    cr_assert_eq(server_ask(near, "PUT", textf("%s?size=4", path), .token = ann)->status, 200);
    expect_error(server_ask(near, "POST", "/v1/jobs", job, .token = ann), 422, "upload");
    expect_error(server_ask(near, "PUT", textf("%s/parts/1", path), "junk", .token = ann), 409, "");
    expect_error(server_ask(near, "PUT", textf("%s/parts/0", path), "long junk", .token = ann), 422, "");
    cr_assert_eq(server_ask(near, "PUT", textf("%s/parts/0", path), "junk", .token = ann)->status, 200);
    expect_error(server_ask(near, "POST", "/v1/jobs", job, .token = bob), 422, "upload");
    const char *id = text_at(server_ask(near, "POST", "/v1/jobs", job, .token = ann)->json, "id");

    const char *attempt = (server_submit(near, "{'command': 'true'}"), server_run_attempt(near, "old"));
    cr_expect_str_eq(text_at(server_get(near, textf("/v1/jobs/%s", id)), "state"), "pending");
    expect_error(server_ask(near, .path = textf("/v1/nodes/old/uploads/%s", attempt)), 404, "");
    start_agent();
    await_state(id, "failed");
    expect_match(text_at(server_get(near, textf("/v1/tasks/%s.0", id)), "attempts.0.message"),
                 "does not have the digest");
    stop();
}
