/* The files that BERTH_GANG_HOSTFILE names, one for each live attempt of a gang. Members that are ordered together get
 * links to one file, so a gang's cost to the disk does not grow with the square of its size.
 *
 * They are in hosts/ of the data directory, or in a folder under /run if the tasks' accounts could not reach that. */
#pragma once

#include "protocol/task_spec.h"

#include <cJSON.h>

struct hostfiles;

/* `is_shared` says whether tasks may run under other accounts than the agent's. */
struct hostfiles *hostfiles_new(const char *data_dir, bool is_shared);
/* Leaves the files, as their tasks go on. */
void hostfiles_free(struct hostfiles *hostfiles);

/* Takes the `gangs` of the answer to a heartbeat, or NULL, in place of the last. */
void hostfiles_take_gangs(struct hostfiles *hostfiles, const cJSON *gangs);
/* If its job is one of those, gives the spec its file and variables, or else a refusal. */
void hostfiles_provide(struct hostfiles *hostfiles, struct task_spec *spec);

/* Does nothing for an attempt that has no file. */
void hostfiles_remove(struct hostfiles *hostfiles, const char *attempt);
/* Removes the files of all attempts but the keys of `kept`. */
void hostfiles_sweep(struct hostfiles *hostfiles, GHashTable *kept);
