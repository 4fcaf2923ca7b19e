/* How a client tells that a port of this machine belongs to the server of a data directory.
 *
 * The server writes its address to the file `listening` there, and keeps that locked for as long as it listens. The
 * kernel drops the lock however the server ends, and each start makes a new file. So if a client opens the file,
 * connects to an address that it names, and then finds it still locked, the server held the port all that while, and
 * the connection is to it. The file also names the boot and the network namespace, because a home directory may be
 * shared between machines or containers, each with a loopback of its own. */
#pragma once

#include "base/error.h"

/* For the server, once `listener` listens. Returns a descriptor to close before the listener is, or -1. */
int listening_publish(const char *data_dir, int listener, struct error *error);

/* Whether a server has ever said where it listens. */
bool listening_was_published(const char *data_dir);
/* For a client, before it connects. Returns a descriptor to close, or -1 if there is no file. */
int listening_open(const char *data_dir);
/* Whether the server that wrote the file still listens, and takes the connections to this numeric loopback address. */
bool listening_covers(int file, const char *address, int port);
