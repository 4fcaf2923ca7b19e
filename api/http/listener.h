/* The socket that the server listens on. */
#pragma once

#include "base/error.h"

/* Returns a socket that listens on HOST:PORT or [IPV6]:PORT, or -1. */
int listener_open(const char *address, struct error *error);
/* The HOST:PORT at which a client on this machine reaches that socket. Free it. */
char *listener_authority(int socket, const char *address);
