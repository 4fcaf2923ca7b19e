/* Fetches the uploads that attempts start in (protocol/upload.h), each once for all who wait for it, and in a thread.
 *
 * They are kept in the data directory, under a name that only their user's jobs lead to, and only once their digest has
 * been checked. The keeper unpacks them. One that has not been used for a day is removed, and so are the least recently
 * used of those that take over 2 GiB together. */
#pragma once

#include "base/client/client.h"
#include "protocol/task_spec.h"

struct uploads;

/* Borrows all that it is given. */
struct uploads *uploads_new(const struct client *client, const char *data_dir, const char *node);
/* Cancels what is under way. Accepts NULL. */
void uploads_free(struct uploads *uploads);

/* For a spec with an upload. False while it must wait; else it has its `upload_path`, or a refusal. */
bool uploads_provide(struct uploads *uploads, struct task_spec *spec);
/* Readable when a fetch has ended; -1 while there is none. */
int uploads_fd(const struct uploads *uploads);
/* Call it before each round of uploads_provide(). Returns when it is next to be called, by the monotonic clock. */
int64_t uploads_advance(struct uploads *uploads, int64_t now_ms);
