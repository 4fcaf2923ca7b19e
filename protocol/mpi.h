/* How an MPI job's task 0 finds the other members. Its agent sets these, and `berth rsh` reads them. */
#pragma once

#include <glib.h>

/* The path of a file with a line "NAME:SLOTS" for each member, by index. No two have the same name. */
#define MPI_HOSTS_VARIABLE "BERTH_MPI_HOSTFILE"
/* A member's name is its address. Where an earlier member has that, it is made up, and starts with this. */
#define MPI_ALIAS_PREFIX "0.0."

/* The marks of the variables that task 0 started with. Any other is its script's doing, and is passed on to members. */
#define MPI_MARKS_VARIABLE "BERTH_MPI_MARKS"

/* Of a NAME=VALUE. Marks can be joined with nothing between them, and searched with strstr(). Free it. */
static inline char *mpi_mark(const char *variable)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, variable, -1);
    return g_strdup_printf("%.12s.", digest);
}
