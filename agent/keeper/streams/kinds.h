/* What a stream can be for. */
#pragma once

#include "agent/keeper/streams/stream.h"

/* NULL, with the error to give, for a name that this release does not know. */
const struct stream_kind *stream_kind_find(const char *name, struct error *error);
