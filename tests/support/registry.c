#include "support/registry.h"

#include "support/folder.h"
#include "support/port.h"
#include "support/server.h"
#include "support/wait.h"

#include <unistd.h>

/* The user ann, with REGISTRY_PASSWORD. */
#define HTPASSWD "ann:$2y$04$K2DmNgwAQ.pWh2R1kzgofOEyJk5AhmOXZb.YEWLrBJM1fTj0J5AcO\n"

bool registry_images_can_run(void)
{
    return geteuid() == 0 && process_wait(process_start("unshare", WORDS("unshare", "--mount", "true"), NULL)) == 0;
}

struct test_registry *registry_start(bool needs_password)
{
    static struct test_registry registry;
    int port = port_reserve();
    g_autofree char *login =
        g_base64_encode((const guchar *)"ann:" REGISTRY_PASSWORD, strlen("ann:" REGISTRY_PASSWORD));
    registry.host = textf("127.0.0.1:%d", port);
    registry.auth_path = folder_write("auth.json", jsonf("{'auths': {'%s': {'auth': '%s'}}}", registry.host, login));
    const char *auth =
        needs_password ? textf("auth: {htpasswd: {realm: test, path: %s}}\n", folder_write("htpasswd", HTPASSWD)) : "";
    const char *config = textf("version: 0.1\nstorage: {filesystem: {rootdirectory: %s}}\nhttp: {addr: '%s'}\n%s",
                               folder_path("registry"), registry.host, auth);
    registry.process =
        process_start("registry", WORDS("docker-registry", "serve", folder_write("registry.yml", config)), NULL);
    WAIT_UNTIL(port_is_open(port));
    return &registry;
}

const char *registry_push(const struct test_registry *registry, const char *name, const char *shell,
                          const char *settings)
{
    const char *reference = textf("%s/%s", registry->host, name);
    const char *script = textf(
        "cd %s; rm -rf build; mkdir -p build/root/bin; cd build/root\n"
        "cp /bin/busybox bin; for name in $(bin/busybox --list); do [ -e bin/$name ] || ln -s busybox bin/$name; done\n"
        "%s\ncd ..; tar -C root -cf layer.tar .\n"
        "umoci init --layout layout; umoci new --image layout:a; umoci raw add-layer --image layout:a layer.tar\n"
        "umoci config --image layout:a --config.env PATH=/bin %s\n"
        "skopeo copy -q --dest-tls-verify=false --authfile %s --digestfile digest oci:layout:a docker://%s",
        folder_root(), shell, settings, registry->auth_path, reference);
    struct process *push = process_start("push", WORDS("sh", "-ec", script), NULL);
    cr_assert_eq(process_wait(push), 0, "%s", process_log(push));
    return reference;
}

const char *registry_last_digest(void)
{
    return folder_read(folder_path("build/digest"));
}
