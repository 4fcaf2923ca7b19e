#include "agent/accounts/accounts.h"
#include "agent/keeper/process/processes.h"
#include "protocol/http/read.h"
#include "support/server.h"

#include <criterion/criterion.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

TestSuite(agent_orders, .timeout = 120);

static struct error error;

/* As the keeper gets it. */
static struct task_spec *read_order(const char *fields, bool is_development)
{
    static struct task_spec *last;
    g_autoptr(cJSON) json = cJSON_Parse(jsonf("{'id': 'a-1', %s}", fields));
    struct accounts *accounts = accounts_new(NULL, is_development, &error);
    struct task_spec *spec = task_spec_read(json);
    spec->log_cap_bytes = 4096;
    while (!accounts_prepare(accounts, spec->user, 0)) {
        poll(&(struct pollfd){accounts_fd(accounts), POLLIN}, 1, -1);
        accounts_collect(accounts, 0);
    }
    accounts_assign(accounts, spec);
    g_autoptr(GString) encoded = g_string_new(NULL);
    task_spec_encode(spec, encoded);
    task_spec_free(spec);
    accounts_free(accounts);
    task_spec_free(last);
    last = task_spec_decode(bytes_of(encoded));
    cr_assert(last);
    return last;
}

static const char *variable(const struct task_spec *spec, const char *name)
{
    return g_environ_getenv((char **)spec->environment->pdata, name);
}

Test(agent_orders, every_field_reaches_the_keeper)
{
    const struct task_spec *spec =
        read_order("'command': ['a', ''], 'cwd': '/c', 'output': 'o', 'resources': {'cpu': 0.25, 'memory': 8589934592},"
                   "'time_limit': 1.5, 'kill_grace': 30, 'kill_signal': 'USR2', 'of_a_later_release': 1,"
                   "'health': {'command': ['h'], 'interval': 2, 'failures': 3}",
                   true);
    cr_assert(g_strv_equal((const char *const *)spec->command->pdata, WORDS("a", "")));
    cr_assert(!spec->refusal && g_str_equal(spec->cwd, "/c") && g_str_equal(spec->output, "o"));
    cr_assert(spec->cpu_millicores == 250 && spec->memory_bytes == INT64_C(8) << 30 && spec->log_cap_bytes == 4096);
    cr_assert(spec->time_limit_ms == 1500 && spec->kill_grace_ms == 30000 && spec->kill_signal == SIGUSR2);
    cr_assert(spec->health_command->len == 1 && spec->health_interval_ms == 2000 && spec->health_failures == 3);
}

Test(agent_orders, only_home_user_and_path_are_added_and_the_job_may_set_those)
{
    const struct task_spec *spec = read_order("'command': ['a'], 'env': {'PATH': '/mine', 'A': 'b=c'}", true);
    cr_assert_eq(spec->environment->len, 4);
    cr_assert_str_eq(variable(spec, "PATH"), "/mine");
    cr_assert_str_eq(variable(spec, "A"), "b=c");
    cr_assert(variable(spec, "HOME") && variable(spec, "USER"));
}

Test(agent_orders, an_order_that_makes_no_sense_is_refused_not_dropped)
{
    cr_assert(read_order("'command': []", true)->refusal);
    cr_assert(read_order("'command': [1]", true)->refusal);
    cr_assert(read_order("'command': ['a'], 'kill_signal': 'NEW'", true)->refusal);
}

Test(agent_orders, root_refuses_system_accounts_and_unknown_users)
{
    if (geteuid() != 0)
        cr_skip_test("only root gives each user their own account");
    const char *const users[] = {"root", "daemon", "nobody", "no-such-user"};
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        const struct task_spec *spec = read_order(textf("'command': ['a'], 'user': '%s'", users[i]), false);
        cr_assert(spec->is_jobs_fault && strstr(spec->refusal, users[i]) && strstr(spec->refusal, "--run-as"));
    }
}

static bool takes_everyone(const char *run_as, bool is_development)
{
    struct accounts *accounts = accounts_new(run_as, is_development, &error);
    bool takes = !accounts_only_users(accounts)[0] && accounts_choose(accounts, "anyone", &error);
    accounts_free(accounts);
    return takes;
}

Test(agent_orders, without_root_or_consent_only_the_own_user_and_the_admin_are_served)
{
    enum { NOBODY_UID = 65534 };
    uid_t before = geteuid();
    cr_assert_eq(seteuid(before ? before : NOBODY_UID), 0);
    struct accounts *accounts = accounts_new(NULL, false, &error);
    const char *own = textf("%s", accounts_common(accounts)->name);
    accounts_free(accounts);

    cr_expect_null(read_order(textf("'command': ['a'], 'user': '%s'", own), false)->refusal);
    cr_expect_null(read_order("'command': ['a'], 'user': 'admin'", false)->refusal);
    const struct task_spec *foreign = read_order("'command': ['a'], 'user': 'anyone'", false);
    cr_expect(foreign->refusal && !foreign->is_jobs_fault, "it should be placed again elsewhere");
    cr_expect(takes_everyone(own, false) && takes_everyone(NULL, true));
    cr_assert_eq(seteuid(before), 0);
}

Test(agent_orders, run_as_needs_an_account_that_exists_and_root_to_change_to_it)
{
    cr_assert_null(accounts_new("no-such-user", false, &error));
    cr_assert_str_eq(error.field, "run-as");
    struct accounts *accounts = accounts_new("daemon", false, &error);
    cr_assert_eq(accounts != NULL, geteuid() == 0);
    if (accounts)
        cr_assert_str_eq(accounts_choose(accounts, "anyone", &error)->name, "daemon");
    accounts_free(accounts);
}

Test(agent_orders, an_id_that_could_leave_the_data_directory_is_not_an_id)
{
    cr_assert(task_spec_is_attempt_id("k3x9-17"));
    const char *const bad[] = {"", ".", "..", "../x", "a/b", "a\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        cr_assert_not(task_spec_is_attempt_id(bad[i]), "%s", bad[i]);
}

Test(agent_orders, a_pid_from_another_boot_or_an_earlier_start_is_not_taken_for_a_task)
{
    struct process_trace trace = {0};
    process_trace_set_pid(&trace, getpid());
    cr_assert(process_trace_is_current(&trace));
    struct process_trace rebooted = trace, reused = trace;
    rebooted.boot_id = g_intern_string("another");
    reused.started_by_ms -= 61000;
    cr_assert_not(process_trace_is_current(&rebooted) || process_trace_is_current(&reused));
}
