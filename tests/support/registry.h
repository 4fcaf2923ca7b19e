/* A real registry on loopback, and images of BusyBox in it. All that is returned lasts as long as the test. */
#pragma once

#include "support/process.h"

#define REGISTRY_PASSWORD "open-sesame"

struct test_registry {
    struct process *process;
    const char *host;
    const char *auth_path; /* has the password */
};

/* Whether this process may make the mounts that an image needs, which root in a container may not. */
bool registry_images_can_run(void);

struct test_registry *registry_start(bool needs_password);
/* `shell` adds to the image's files, from their root. `settings` are flags of `umoci config`, as shell. Returns the
 * image's reference. */
const char *registry_push(const struct test_registry *registry, const char *name, const char *shell,
                          const char *settings);
/* Of the image that was pushed last. */
const char *registry_last_digest(void);
