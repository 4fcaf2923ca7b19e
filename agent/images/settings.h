/* What an image says of how it is to be run: its variables, its command and its working directory. The rest of its
 * configuration, such as its user and its ports, has no effect. */
#pragma once

#include "agent/images/cache.h"
#include "protocol/task_spec.h"

/* Completes the spec with what its job has left open. Fails if neither has a command. */
bool image_settings_apply(const struct cached_image *image, struct task_spec *spec, struct error *error);
