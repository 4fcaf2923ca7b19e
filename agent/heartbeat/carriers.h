/* Carries streams between the server and the keeper.
 *
 * The server cannot call a node, so it lists each stream that a client asks for in the answer to a heartbeat. A carrier
 * then opens a WebSocket to the server and a connection to the keeper, gives the keeper that notice, and passes
 * messages both ways until either hangs up. It keeps nothing that matters, so a stream outlasts its agent. Each has a
 * thread, and shares nothing with the agent's loop: neither its handshake nor its data can delay a heartbeat. */
#pragma once

#include "base/client/client.h"

struct carriers;

/* Borrows all three. */
struct carriers *carriers_new(const struct client *client, const char *data_dir, const char *node);
/* Stops them all. Accepts NULL. */
void carriers_free(struct carriers *carriers);

/* Takes the streams in any heartbeat's answer, since each is listed only once. */
void carriers_take_answer(struct carriers *carriers, const cJSON *answer, const char *server);
