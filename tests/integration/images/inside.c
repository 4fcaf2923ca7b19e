/* What a task finds in its image, and what it may do there. */
#include "integration/images/node.h"

#include "integration/cli/shell.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(images_inside, .timeout = 120);

/* The folder `open` is anyone's. Returns the image. */
static const char *start(const char *setup, const char *files, const char *settings)
{
    node_begin(false);
    node_start_agent(textf("mkdir -m 777 open; %s", setup), "");
    return registry_push(node.registry, "t/a:v1", files, settings);
}

Test(images_inside, a_task_has_the_images_files_under_its_own_account_and_can_change_none)
{
    const char *image = start("", "mkdir etc; echo root:x:0:0::/root:/bin/sh > etc/passwd; mkdir -m 777 data", "");
    expect_output(image, "id -un; id -u; stat -c %U /bin; test ! -e /usr/bin/apt && ! touch /data/x /x 2>/dev/null", "",
                  "nobody\n65534\nroot\n");
    expect_output(image, textf("test ! -e %s && pwd && touch made", folder_path("agent")), "", "/berth/work\n");
    node_end();
}

Test(images_inside, nothing_in_it_gains_privileges_or_opens_a_device_that_it_brings)
{
    const char *image = start("", "chmod u+s bin/busybox; mknod -m 666 zero c 1 5", "");
    expect_output(image, "grep -E ^Uid\\\\|^CapPrm\\\\|^NoNewPrivs /proc/self/status; ! head -c 1 /zero 2>/dev/null",
                  "", "Uid:\t65534\t65534\t65534\t65534\nCapPrm:\t0000000000000000\nNoNewPrivs:\t1\n");
    node_end();
}

Test(images_inside, each_task_has_its_own_tmp_shared_memory_and_home)
{
    const char *image = start("", "", "");
    const char *shell = "for at in /tmp $TMPDIR /var/tmp /dev/shm $HOME; do test ! -e $at/old || exit; done; "
                        "touch /tmp/old /var/tmp/old /dev/shm/old $HOME/old && mktemp > /dev/null && echo $HOME";
    expect_output(image, shell, "", "/nonexistent\n");
    expect_output(image, shell, "", "/nonexistent\n");
    node_end();
}

Test(images_inside, tmpdir_is_private_even_if_the_task_starts_in_the_nodes_tmp)
{
    expect_output(start("", "", ""), "echo $TMPDIR; ls -A $TMPDIR; touch $TMPDIR/x", "'cwd': '/tmp/.'", "/var/tmp\n");
    node_end();
}

Test(images_inside, a_tmpdir_that_the_image_or_the_job_names_can_be_written)
{
    const char *image = start("", "", "--config.env TMPDIR=/scratch"), *shell = "dirname $(mktemp)";
    expect_output(image, shell, "", "/scratch\n");
    expect_output(image, shell, "'env': {'TMPDIR': '/tmp/a/b'}", "/tmp/a/b\n");
    node_end();
}

Test(images_inside, a_scripts_interpreter_is_said_to_be_missing_from_the_image)
{
    const char *job = node_submit(start("", "", ""), "#!/bin/bash", "");
    cr_assert_str_eq(node_final_state(job), "failed");
    expect_within(text_at(node_attempt(job), "message"), "cannot run \"/bin/bash\" in its image");
    node_end();
}

Test(images_inside, hosts_are_looked_up_as_on_the_node_even_if_the_image_has_links_in_their_place)
{
    const char *image = start("", "mkdir etc; ln -s /gone etc/hosts; ln -s ../run/gone etc/resolv.conf", "");
    expect_output(image, "cat /etc/hosts /etc/resolv.conf", "",
                  textf("%s%s", folder_read("/etc/hosts"), folder_read("/etc/resolv.conf")));
    node_end();
}

Test(images_inside, the_image_has_its_say_where_the_job_has_none)
{
    const char *image = start("", "",
                              "--config.env A=image --config.env B=image --config.env OMP_NUM_THREADS=7 "
                              "--config.workingdir /app --config.entrypoint echo --config.cmd default");
    expect_output(image, "echo $A $B $OMP_NUM_THREADS $PWD",
                  "'env': {'B': 'job'}, 'inherited_env': {'A': 'caller', 'C': 'caller'}", "image job 7 /app\n");
    expect_output(image, NULL, "", "default\n");
    expect_output(image, NULL, "'args': ['a', 'b c']", "a b c\n");
    expect_within(node_refusal(node_submit(registry_push(node.registry, "t/bare", "", ""), NULL, "")), "no command");
    node_end();
}

Test(images_inside, a_script_runs_by_the_images_interpreter_and_its_output_goes_to_a_file_of_the_node)
{
    const char *image = start("", "", "");
    const char *job =
        node_submit(image, "#!/bin/ash\\necho $1 > result; cat result",
                    textf("'args': ['given'], 'cwd': '%s', 'output': '../out-%%a'", folder_path("open/in")));
    expect_within(node_refusal(job), folder_path("open/in"));
    cr_assert(mkdir(folder_path("open/in"), 0777) == 0 && chown(folder_path("open/in"), 65534, 65534) == 0);
    job = text_at(server_call(node.server, "POST", textf("/v1/jobs/%s/rerun", job), NULL), "id");
    cr_assert_str_eq(node_final_state(job), "succeeded");
    cr_expect_str_eq(folder_read(folder_path("open/in/result")), "given\n");
    cr_expect_str_eq(folder_read(folder_path("open/out-0")), "given\n");
    node_end();
}

Test(images_inside, exit_codes_and_signals_are_the_tasks_own)
{
    const char *image = start("", "", "");
    const char *killed = node_submit(image, "kill -USR1 $$", ""),
               *missing = node_submit(image, NULL, "'command': ['apt']");
    node_final_state(killed);
    node_final_state(missing);
    cr_expect_eq(json_get_integer(node_attempt(killed), "signal", 0), SIGUSR1);
    cr_expect_eq(json_get_integer(node_attempt(missing), "exit_code", 0), 127);
    expect_within(text_at(node_attempt(missing), "message"), "in its image");
    node_end();
}

Test(images_inside, a_health_check_sees_the_tasks_tmp)
{
    const char *image = start("", "", "");
    const char *job = node_submit(image, "echo same > /tmp/mark; exec sleep 100",
                                  textf("'kind': 'service', 'cwd': '%s', 'health': {'command': 'cp /tmp/mark .', "
                                        "'interval': '20ms', 'failures': 1000}",
                                        folder_path("open")));
    WAIT_UNTIL(g_str_equal(folder_read(folder_path("open/mark")), "same\n"));
    server_call(node.server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_assert_str_eq(node_final_state(job), "cancelled");
    node_end();
}

Test(images_inside, a_gang_finds_its_host_file)
{
    expect_output(start("", "", ""), "wc -l < $BERTH_GANG_HOSTFILE", "'gang': true, 'count': 2", "2\n");
    node_end();
}

Test(images_inside, a_read_only_mount_is_so_down_to_what_is_mounted_in_it)
{
    const char *image = start("mkdir open/below; mount -t tmpfs none open/below; echo deep > open/below/file", "", "");
    expect_output(image, "cat /ro/below/file; ! touch /ro/x 2>&- && ! touch /ro/below/x 2>&- && touch /rw/below/x",
                  textf("'mounts': ['%1$s:/ro:ro', '%1$s:/rw']", folder_path("open")), "deep\n");
    node_end();
}

Test(images_inside, a_mount_gives_no_access_that_the_account_lacks)
{
    const char *image = start("mkdir -m 700 closed; mkdir closed/inner; ln -s ../closed/inner open/link", "", "");
    const char *sources[] = {folder_path("closed/inner"), folder_path("open/link"), folder_path("agent/images/pins"),
                             "/proc/self/cwd", folder_path("missing")};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        expect_within(node_refusal(node_submit(image, "true", textf("'mounts': ['%s:/in']", sources[i]))), sources[i]);
    expect_within(node_refusal(node_submit(image, "true", textf("'cwd': '%s'", sources[0]))), "Permission denied");
    expect_output(image, "! ls /in 2>&-", textf("'mounts': ['%s:/in']", folder_path("closed")), "");

    const char *nested = textf("'mounts': ['%s:/in', '%s:/in/made']", folder_root(), folder_path("open"));
    expect_within(node_refusal(node_submit(image, "true", nested)), "Permission denied");
    cr_expect_neq(access(folder_path("made"), F_OK), 0);
    expect_like(server_get(node.server, "/v1/nodes/n1"), "{'resting_until': null}");
    node_end();
}

Test(images_inside, a_mount_point_follows_the_images_links_but_never_out_of_it)
{
    const char *image = start("echo seen > open/file",
                              textf("mkdir -p usr/lib; ln -s usr/lib lib; touch usr/lib/own; mkdir -m 700 root; "
                                    "ln -s %s out",
                                    folder_path("open")),
                              "");
    const char *mounts = textf("'mounts': ['%1$s:/lib/a', '%1$s/file:/root/b', '%1$s:/out/c']", folder_path("open"));
    expect_output(image, "test -e /lib/own && cat /usr/lib/a/file /root/b /out/c/file", mounts, "seen\nseen\nseen\n");
    cr_expect_neq(access(folder_path("open/c"), F_OK), 0);
    node_end();
}

Test(images_inside, a_cwd_may_lie_in_a_mount)
{
    const char *image = start("mkdir -m 777 open/in", "", "");
    const char *job = node_submit(
        image, "pwd", textf("'mounts': ['%s:/work'], 'cwd': '/work/in', 'output': 'out'", folder_path("open")));
    cr_assert_str_eq(node_final_state(job), "succeeded");
    cr_expect_str_eq(folder_read(folder_path("open/in/out")), "/work/in\n");
    expect_output(image, "test ! -e /usr/bin/apt && pwd", "'cwd': '/'", "/\n");
    node_end();
}

Test(images_inside, no_mount_of_a_task_reaches_the_node)
{
    const char *image = start("mount --make-rshared /", "", "");
    const char *path = textf("/proc/%d/mountinfo", node.agent->pid), *before = folder_read(path);
    expect_output(image, "true", textf("'mounts': ['%1$s:/a', '%1$s:/a/b']", folder_path("open")), "");
    cr_expect_str_eq(folder_read(path), before);
    node_end();
}

Test(images_inside, exec_and_a_shell_enter_the_image_with_their_terminals)
{
    const char *image = start("", "touch marker", "");
    const char *job = node_submit(image, "echo shared > /tmp/note; sleep 100", "");
    const char *berth = textf("BERTH_TOKEN=" TEST_ADMIN_TOKEN " BERTH_SERVER=%s berth", node.server->url);
    WAIT_UNTIL(g_str_equal(shell_run("%s exec %s -- cat /tmp/note", berth, job)->out, "shared\n"));
    const char *command = "-- sh -c 'test -e /marker && test -O $(tty) && id -un' < <(sleep 5)";
    cr_expect_str_eq(shell_ok("%s exec --tty %s %s", berth, job, command), "nobody\r");
    cr_expect_str_eq(shell_ok("%s shell --cwd none --image %s %s", berth, image, command), "nobody\r");
    shell_ok("%s cancel %s", berth, job);
    cr_expect_str_eq(node_final_state(job), "cancelled");
    node_end();
}

Test(images_inside, the_launcher_of_an_mpi_job_runs_in_an_image_that_has_no_libraries)
{
    const char *image = start("", "", "");
    expect_output(image,
                  "$OMPI_MCA_plm_rsh_agent $(tail -n 1 $HYDRA_HOST_FILE | cut -d : -f 1) env | grep ^BERTH_TASK_INDEX",
                  "'mpi': true, 'count': 2, 'resources': {'cpu': 0.1}", "BERTH_TASK_INDEX=1\n");
    node_end();
}

Test(images_inside, a_task_with_a_credential_calls_the_server_from_an_image_that_has_no_libraries)
{
    expect_output(start("", "", ""), "$BERTH_PROGRAM job $BERTH_JOB_NUMBER | grep -c ^Credential", "'credential': true",
                  "1\n");
    node_end();
}

Test(images_inside, the_ranks_of_a_step_run_in_the_image)
{
    expect_output(start("", "", ""),
                  "$BERTH_PROGRAM step $BERTH_JOB_NUMBER -n 2 --cpu 0 -- test ! -e /usr/bin/apt && echo inside",
                  "'credential': true", "inside\n");
    node_end();
}
