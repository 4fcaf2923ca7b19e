/* The client's commands with an image. */
#include "integration/images/node.h"

TestSuite(images_client, .timeout = 120);

static struct process *client(const char *line)
{
    const char *script = textf("cd %s; exec " BERTH_PROGRAM " %s", folder_root(), line);
    return process_start("client", WORDS("sh", "-c", script),
                         WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN, textf("BERTH_SERVER=%s", node.server->url), "MINE=1"));
}

static const char *printed_by(const char *line)
{
    struct process *process = client(line);
    cr_assert_eq(process_wait(process), 0, "%s", process_log(process));
    return process_log(process);
}

Test(images_client, run_and_job_show_a_pull_and_then_the_images_own_command_runs_without_the_callers_variables)
{
    node_begin(false);
    node_start_agent("", "");
    const char *image = registry_push(node.registry, "t/a", "", "--config.cmd env");
    node_hold_pulls(true);
    struct process *run = client(textf("run --image %s --mount bin:/in:ro", image));
    WAIT_UNTIL(process_printed(run, "n1 is pulling the image"));
    const char *show = textf("job %s", text_at(server_get(node.server, "/v1/jobs"), "items.0.id"));
    const char *shown = printed_by(show);
    expect_within(shown, "pulling the image");
    expect_within(shown, image);
    expect_within(shown, folder_path("bin:/in:ro"));

    node_hold_pulls(false);
    cr_assert_eq(process_wait(run), 0, "%s", process_log(run));
    cr_expect(process_printed(run, "TMPDIR=/tmp\n") && !process_printed(run, "MINE"), "%s", process_log(run));
    expect_within(printed_by(show), textf("%.19s", registry_last_digest()));
    printed_by(textf("submit --image %s", image));
    node_end();
}
