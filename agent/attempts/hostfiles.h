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

/* The addresses of its gang, by index; NULL if the last answer had none. */
GStrv hostfiles_addresses(const struct hostfiles *hostfiles, const struct task_spec *spec);

/* Further files that an attempt may have, in a gang or not. The last is executable. */
enum hostfile_kind { HOSTFILE_OPEN_MPI, HOSTFILE_MPICH, HOSTFILE_AUTHORITY, HOSTFILE_PROGRAM, HOSTFILE_KINDS };

/* Gives the spec such a file, and its path in each of the variables, or else a refusal. The text is no secret. */
void hostfiles_give(struct hostfiles *hostfiles, struct task_spec *spec, enum hostfile_kind kind, const char *text,
                    const char *const *variables);

/* Does nothing for an attempt that has no file. */
void hostfiles_remove(struct hostfiles *hostfiles, const char *attempt);
/* Removes the files of all attempts but the keys of `kept`. */
void hostfiles_sweep(struct hostfiles *hostfiles, GHashTable *kept);
