/* A stream between this command's own input and output and a task: with the user's signals, and with their terminal,
 * which is raw for as long as the stream is open and is put back however that ends. */
#pragma once

#include "base/client/stream.h"
#include "cli/flags/invocation.h"

/* As client_stream_run(), and sets the exit status from the result, or from the signal that ended the stream. With
 * `passes_signals` the first SIGINT or SIGTERM goes to the other end, and only the next ends the stream. The signals
 * that ask to stop are left deferred. */
cJSON *inside_run(struct invocation *invocation, struct client_stream *stream, bool passes_signals,
                  struct error *error);
