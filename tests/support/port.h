/* TCP ports on loopback. */
#pragma once

#include <stdbool.h>

/* A port that stays reserved until the test ends: the kernel gives it to nobody else, and a server that sets
 * SO_REUSEADDR can listen on it any number of times. */
int port_reserve(void);
/* A connected, blocking socket, or -1. */
int port_connect(int port);
bool port_is_open(int port);
