#include "agent/attempts/hostfiles.h"
#include "support/folder.h"
#include "support/server.h"

#include <criterion/criterion.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(agent_hostfiles, .timeout = 120);

static struct hostfiles *open_with(const char *gangs, bool is_shared)
{
    struct hostfiles *hostfiles = hostfiles_new(folder_root(), is_shared);
    g_autoptr(cJSON) json = cJSON_Parse(jsonf("%s", gangs));
    hostfiles_take_gangs(hostfiles, json);
    return hostfiles;
}

/* The variable that an attempt of the job gets, or "". */
static const char *provided(struct hostfiles *hostfiles, const char *job, const char *attempt, const char *name)
{
    struct task_spec *spec = task_spec_new();
    spec->attempt = g_strdup(attempt);
    spec->job = g_strdup(job);
    hostfiles_provide(hostfiles, spec);
    const char *value = spec->refusal ? spec->refusal : g_environ_getenv((char **)spec->environment->pdata, name);
    value = textf("%s", value ? value : "");
    task_spec_free(spec);
    return value;
}

Test(agent_hostfiles, members_share_a_file_that_lasts_until_the_last_has_gone)
{
    struct hostfiles *hostfiles = open_with("{'j': ['n1', 'fd00::1', 'n1']}", false);
    const char *first = provided(hostfiles, "j", "a", "BERTH_GANG_HOSTFILE");
    const char *second = provided(hostfiles, "j", "b", "BERTH_GANG_HOSTFILE");
    cr_assert_str_eq(provided(hostfiles, "other", "c", "BERTH_GANG_HOSTFILE"), "");
    struct stat status;
    cr_assert(stat(first, &status) == 0 && status.st_nlink == 2);
    hostfiles_remove(hostfiles, "a");
    cr_assert_str_eq(folder_read(second), "n1\nfd00::1\nn1\n");

    g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);
    hostfiles_sweep(hostfiles, none);
    cr_assert(access(first, F_OK) != 0 && access(second, F_OK) != 0);
    hostfiles_free(hostfiles);
}

Test(agent_hostfiles, the_variable_is_set_for_as_long_as_the_kernel_takes_it)
{
    enum { LONGEST = (128 << 10) - sizeof "BERTH_GANG_HOSTS=" };
    struct hostfiles *hostfiles =
        open_with(textf("{'fits': ['a', '%0*d'], 'over': ['ab', '%0*d']}", LONGEST - 2, 0, LONGEST - 2, 0), false);
    const char *variable = textf("BERTH_GANG_HOSTS=%s", provided(hostfiles, "fits", "a", "BERTH_GANG_HOSTS"));
    cr_assert(g_str_has_prefix(variable, "BERTH_GANG_HOSTS=a,0"));
    cr_assert(g_spawn_sync(NULL, (char **)WORDS("/bin/true"), (char **)WORDS(variable), G_SPAWN_DEFAULT, NULL, NULL,
                           NULL, NULL, NULL, NULL));
    cr_assert_str_eq(provided(hostfiles, "over", "b", "BERTH_GANG_HOSTS"), "");
    hostfiles_free(hostfiles);
}

Test(agent_hostfiles, a_file_that_cannot_be_written_refuses_the_order)
{
    folder_write("hosts", "");
    struct hostfiles *hostfiles = open_with("{'j': ['n1']}", false);
    cr_assert(strstr(provided(hostfiles, "j", "a", "BERTH_GANG_HOSTFILE"), "cannot save the gang's host file"));
    hostfiles_free(hostfiles);
}
