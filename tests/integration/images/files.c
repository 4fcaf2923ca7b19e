/* Uploads and copies, for a task in an image. */
#include "integration/cli/shell.h"
#include "integration/images/node.h"

TestSuite(images_files, .timeout = 120);

#define ok(...)                                                                                       \
    shell_ok("export BERTH_SERVER=%s BERTH_TOKEN=" TEST_ADMIN_TOKEN "; set -e; %s", node.server->url, \
             textf(__VA_ARGS__))

Test(images_files, a_task_starts_in_its_upload_and_copies_see_its_image_while_it_runs_and_after)
{
    node_begin(false);
    node_start_agent("true", "");
    const char *image = registry_push(node.registry, "t/a:v1", "echo image > marker", "--config.workingdir /bin");
    const char *job = ok("mkdir p; echo code > p/code; berth submit --image %s --upload p -- sh -c 'cp code /tmp/live;"
                         "ln -s /marker link; pwd; until [ -e go ]; do sleep 0.02; done'",
                         image);
    WAIT_UNTIL(strstr(ok("berth logs %s || true", job), "/berth/work"));
    cr_expect_str_eq(ok("berth cp %s:/tmp/live .; berth cp live %s:go; cat live", job, job), "code");
    cr_expect_str_eq(node_final_state(job), "succeeded");
    cr_expect_str_eq(ok("berth cp %s:link got; berth cp %s:/berth/work/go .; cat got go", job, job), "image\ncode");
    ok("! berth cp %s:%s outside", job, folder_path("got"));
    node_end();
}
