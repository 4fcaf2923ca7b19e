/* Keeps a cgroup's processes from opening some character devices. Cgroup v2 has no file for that: the kernel asks a BPF
 * program at each open. The program goes by a device's numbers, so no other path to it helps, and it lasts as long as
 * the group, whatever becomes of the keeper. */
#pragma once

#include "base/error.h"

/* `paths` ends with NULL. One that is not a character device is skipped. It takes root, on the host. */
bool devices_deny(const char *group, const char *const *paths, struct error *error);
