/* How a gang's members learn one another's addresses. The server and the agent must agree on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The addresses by index, with commas. It is set only while it fits. */
#define GANG_HOSTS_VARIABLE "BERTH_GANG_HOSTS"
/* The path of a file that has an address on each line. */
#define GANG_HOSTFILE_VARIABLE "BERTH_GANG_HOSTFILE"
/* Its value for a task in an image. */
#define GANG_HOSTFILE_IN_IMAGE "/berth/hosts"

/* Linux runs no program with a variable of more than 128 KiB, counting its name, the "=" and a NUL. */
static inline bool gang_hosts_fit_variable(size_t length)
{
    return sizeof GANG_HOSTS_VARIABLE "=" + length <= (size_t)128 << 10;
}
