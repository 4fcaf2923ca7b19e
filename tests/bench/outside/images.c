/* What an image that the node has adds to the start of a task. */
#include <sys/stat.h>

#include "bench/outside/rig.h"
#include "support/folder.h"
#include "support/registry.h"

TestSuite(images, .timeout = RIG_TIMEOUT_S);

enum { SAMPLES = 41 };

/* From the submission until the task's program has written a file. A file's own time is too coarse, and BusyBox's date
 * has no fractions, so the program is the same static shell everywhere and the file is a FIFO. */
static double delay_ms(const struct rig *rig, const char *image_field)
{
    g_usleep(20000);
    double began = rig_seconds();
    g_autoptr(cJSON) job = rig_call(
        rig, "POST", "/v1/jobs",
        textf("{%s'command': ['/bin/busybox', 'sh', '-c', ': > fifo'], 'cwd': '%s'}", image_field, folder_root()));
    folder_read(folder_path("fifo"));
    double took_ms = (rig_seconds() - began) * 1000;
    g_autoptr(cJSON) ended = rig_call(rig, "GET", textf("/v1/jobs/%s?wait=25s", json_get_text(job, "id", "")), NULL);
    cr_assert_str_eq(json_get_text(ended, "state", ""), "succeeded");
    return took_ms;
}

Test(images, delay)
{
    if (!registry_images_can_run())
        cr_skip_test("only root with the right to mount runs images");
    const struct test_registry *registry = registry_start(false);
    const char *image = registry_push(registry, "t/a", "", "");
    const char *fields[] = {"", textf("'image': '%s@%s', ", image, registry_last_digest()),
                            textf("'image': '%s', ", image)};
    struct rig rig = rig_start(NULL);
    rig_start_agent_with(&rig, 8, textf("--insecure-registry=%s", registry->host));
    rig_run(&rig, textf("{'image': '%s', 'command': ['true']}", image));
    cr_assert_eq(mkfifo(folder_path("fifo"), 0600), 0);

    double delays_ms[G_N_ELEMENTS(fields)][SAMPLES], medians_ms[G_N_ELEMENTS(fields)];
    for (int sample = 0; sample < SAMPLES; sample++)
        for (size_t kind = 0; kind < G_N_ELEMENTS(fields); kind++)
            delays_ms[kind][sample] = delay_ms(&rig, fields[kind]);
    for (size_t kind = 0; kind < G_N_ELEMENTS(fields); kind++)
        medians_ms[kind] = rig_quantile(delays_ms[kind], SAMPLES, 0.5);
    printf("From submission to a running process: %.2f ms; in a cached image %.2f ms more, and %.2f ms more where its "
           "tag is first resolved\n",
           medians_ms[0], medians_ms[1] - medians_ms[0], medians_ms[2] - medians_ms[0]);
    rig_stop(&rig);
}
