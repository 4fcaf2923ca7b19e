/* The node's own `berth`, for a task that has a credential. An image has libraries of its own, or none, so there the
 * program comes with the node's and with their loader. */
#pragma once

#include "agent/attempts/hostfiles.h"

#define PROGRAM_IN_IMAGE "/berth/bin/berth"
#define LIBRARIES_IN_IMAGE "/berth/lib"
#define LOADER_IN_IMAGE "/berth/bin/loader"
#define LOADER_ARGUMENTS "--library-path " LIBRARIES_IN_IMAGE " " PROGRAM_IN_IMAGE

/* Gives the spec BERTH_PROGRAM, and what that needs in its image; or else a refusal. */
void own_program_provide(struct hostfiles *hostfiles, struct task_spec *spec, const char *program);
