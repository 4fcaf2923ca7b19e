#include "integration/images/node.h"

#include <sys/stat.h>
#include <unistd.h>

struct image_node node;

void node_begin(bool needs_password)
{
    if (!registry_images_can_run())
        cr_skip_test("only root with the right to mount runs images");
    g_autofree char *skopeo = g_find_program_in_path("skopeo");
    const char *script = textf("#!/bin/sh\necho \"$*\" >> %s\n"
                               "while [ \"$1\" = copy ] && [ -e %s ]; do sleep 0.02; done\nexec %s \"$@\"\n",
                               folder_path("calls"), folder_path("hold"), skopeo);
    cr_assert(chmod(folder_root(), 0755) == 0 && mkdir(folder_path("bin"), 0755) == 0 &&
              chmod(folder_write("bin/skopeo", script), 0755) == 0);
    node.server = test_server_start(NULL);
    node.registry = registry_start(needs_password);
}

/* Another process holds the namespace, so that the agent finds it again after a restart. */
void node_start_agent(const char *setup, const char *flags)
{
    const char *holding = textf("cd %s; %s\necho ready; exec sleep 1000", folder_root(), setup);
    struct process *holder = process_start("mounts", WORDS("unshare", "--mount", "sh", "-ec", holding), NULL);
    WAIT_UNTIL(process_printed(holder, "ready"));
    const char *script = textf("cd %s; PATH=$PWD/bin:$PATH exec " BERTH_PROGRAM " agent --server %s --name n1 "
                               "--data-dir agent --resources cpu=16 --run-as nobody --insecure-registry %s %s",
                               folder_root(), node.server->url, node.registry->host, flags);
    node.agent =
        process_start("agent", WORDS("nsenter", "--mount", textf("--target=%d", holder->pid), "sh", "-ec", script),
                      WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    WAIT_UNTIL(server_ask(node.server, .path = "/v1/nodes/n1")->status == 200);
}

void node_end(void)
{
    cr_assert_eq(process_stop(node.agent), 0, "%s", process_log(node.agent));
    const char *keeper_log = folder_read(folder_path("agent/keeper.log"));
    cr_assert(!strstr(keeper_log, "Sanitizer") && !strstr(keeper_log, "runtime error"), "%s", keeper_log);
    test_server_stop(node.server);
}

void node_hold_pulls(bool is_held)
{
    if (is_held)
        folder_write("hold", "");
    else
        unlink(folder_path("hold"));
}

unsigned node_count_calls(const char *command)
{
    g_auto(GStrv) calls = g_strsplit(folder_read(folder_path("calls")), "\n", -1);
    unsigned count = 0;
    for (char **call = calls; *call; call++)
        count += g_str_has_prefix(*call, command);
    return count;
}

const char *node_submit(const char *image, const char *shell, const char *fields)
{
    const char *command = shell ? textf(", 'command': '%s'", shell) : "";
    return server_submit(node.server, textf("{'image': '%s'%s%s%s}", image, command, *fields ? ", " : "", fields));
}

const cJSON *node_attempt(const char *job)
{
    const cJSON *first = json_first(json_get(server_get(node.server, textf("/v1/tasks/%s.0", job)), "attempts"));
    return first ? first->prev : NULL;
}

const char *node_final_state(const char *job)
{
    return text_at(server_get(node.server, textf("/v1/jobs/%s?wait=60s", job)), "state");
}

const char *node_output(const char *job)
{
    const char *state = node_final_state(job);
    const char *output = server_ask(node.server, .path = textf("/v1/jobs/%s/logs", job))->body->str;
    cr_assert_str_eq(state, "succeeded", "%s %s", output, json_get_text(node_attempt(job), "message", state));
    return output;
}

const char *node_refusal(const char *job)
{
    cr_assert_str_eq(node_final_state(job), "failed");
    cr_assert_eq(json_get_integer(node_attempt(job), "exit_code", 0), 126);
    return text_at(node_attempt(job), "message");
}
