/* What mpirun needs to find a gang's members and start its ranks there. Open MPI and MPICH each read a file of hosts
 * and slots, and call a program in place of ssh, and variables name both. That program is this one, as `berth rsh`.
 *
 * Both take lines with one name for one host, and start the ranks of a host that is this machine themselves. So a
 * member that shares an address with an earlier one needs another name. That has the form of an address, so that
 * nothing asks a name server about it, and is from a block that no machine can have. */
#pragma once

#include "agent/attempts/hostfiles.h"

/* For a spec with `mpi_slots`. Gives it its files and variables, or else a refusal. `program` is this one's path. */
void mpi_provide(struct hostfiles *hostfiles, struct task_spec *spec, const char *program);
/* For the same, once the node has given it all its variables. */
void mpi_mark_variables(struct task_spec *spec);
