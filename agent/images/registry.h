/* Getting images from registries, with skopeo and umoci. Each call blocks, and ends soon after its `cancel_fd` becomes
 * readable. Only skopeo reads the passwords, from their file, so none is ever in an argument or a message.
 *
 * A failure's kind tells what is worth doing next:
 *
 *     ERROR_NOT_FOUND, ERROR_UNAUTHORIZED   the registry has answered, and that is final
 *     ERROR_UNAVAILABLE                     it has not, so an image that the node has may serve
 *     ERROR_TOO_LARGE                       the disk is full
 *     ERROR_SYSTEM                          the image cannot be unpacked */
#pragma once

#include "protocol/image_reference.h"

/* What a pulled image's folder holds. */
#define IMAGE_ROOT_NAME "rootfs"
#define IMAGE_CONFIG_NAME "config.json"

/* Owns its texts. */
struct registry_access {
    char *auth_path; /* absolute; NULL for no passwords */
    char **insecure; /* the registries that need no TLS, ending with NULL */
};

/* Checks the agent's flags. Each may be NULL. Clear it after a failure too. */
bool registry_access_init(struct registry_access *access, const char *auth_path, const char *const *insecure,
                          struct error *error);
void registry_access_clear(struct registry_access *access);
/* The name of a program that is needed and not on the PATH, or NULL. */
const char *registry_find_missing_tool(void);

struct registry_request {
    const struct registry_access *access;
    struct image_reference reference;
    int cancel_fd;
    bool is_hurried; /* a registry that does not answer is not asked again */
};

/* Finds what a tag now stands for. */
bool registry_resolve(const struct registry_request *request, char digest[IMAGE_DIGEST_SIZE], struct error *error);
/* Fills an empty folder with that digest of the request's repository, and syncs it to the disk. */
bool registry_pull(const struct registry_request *request, const char *digest, const char *folder, struct error *error);
