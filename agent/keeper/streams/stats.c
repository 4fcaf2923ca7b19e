/* What the task uses, as the result and with no data. */
#include "agent/keeper/stages/use.h"
#include "agent/keeper/streams/stream.h"
#include "base/clock.h"

static bool open_stats(struct stream *stream, G_GNUC_UNUSED const cJSON *greeting, struct error *error)
{
    struct execution *execution = stream_execution(stream, error);
    if (!execution)
        return false;
    if (execution->leader == 0)
        return error_set_code(error, ERROR_UNAVAILABLE, STREAM_NOT_STARTED, "the task is still starting; ask again");
    stream->result = use_describe(execution, clock_monotonic_ms());
    return true;
}

const struct stream_kind stream_stats = {"stats", open_stats};
