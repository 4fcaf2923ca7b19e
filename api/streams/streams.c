#include "api/streams/streams.h"

#include "api/streams/calls.h"
#include "base/clock.h"
#include "service/replica/replica.h"

#include <sys/epoll.h>
#include <unistd.h>

/* A turn of the loop reads about this much, which takes well under a millisecond. */
enum { TURN_BYTES = 256 << 10, TURN_LEGS = 64, RELAY_BACKLOG_MAX = 256 << 10, SWEEP_MS = 1000 };

static void sweep_leg(void *leg)
{
    leg_sweep(leg);
}

static void sweep(struct timer *timer)
{
    struct streams *streams = CONTAINER_OF(timer, struct streams, sweep);
    g_list_free_full(g_hash_table_get_values(streams->legs), sweep_leg);
    if (g_hash_table_size(streams->legs) > 0)
        timers_set(&streams->api->timers, timer, clock_monotonic_ms() + SWEEP_MS);
}

struct streams *streams_create(struct api *api, struct error *error)
{
    int sockets = epoll_create1(EPOLL_CLOEXEC);
    if (sockets < 0) {
        error_system(error, "cannot make an epoll set");
        return NULL;
    }
    struct streams *streams = g_new(struct streams, 1);
    *streams = (struct streams){api, sockets, g_hash_table_new(g_int64_hash, g_int64_equal), .sweep.fire = sweep,
                                .scratch = g_string_new(NULL)};
    return streams;
}

static void stop_leg(void *context)
{
    struct leg *leg = context;
    if (!leg->websocket)
        calls_break_off(leg);
    else
        leg_end(leg);
}

void streams_stop(struct streams *streams)
{
    g_list_free_full(g_hash_table_get_values(streams->legs), stop_leg);
}

void streams_destroy(struct streams *streams)
{
    if (!streams)
        return;
    timers_cancel(&streams->api->timers, &streams->sweep);
    close(streams->sockets);
    g_hash_table_destroy(streams->legs);
    g_string_free(streams->scratch, TRUE);
    g_free(streams);
}

int streams_fd(const struct streams *streams)
{
    bool may_read =
        g_hash_table_size(streams->legs) > 0 && replica_stream_backlog(streams->api->replica) < RELAY_BACKLOG_MAX;
    return may_read ? streams->sockets : -1;
}

/* One at a time, because epoll puts a socket that it has reported behind the others: all get their turn. */
void streams_run(struct streams *streams)
{
    struct epoll_event event;
    size_t bytes = 0;
    for (int legs = 0; legs < TURN_LEGS && bytes < TURN_BYTES && epoll_wait(streams->sockets, &event, 1, 0) > 0; legs++)
        bytes += leg_run(event.data.ptr, event.events);
}

void streams_receive(struct streams *streams, const char *from, struct bytes bytes)
{
    struct leg_message message;
    if (!leg_message_decode(bytes, &message))
        return;
    if (message.kind == LEG_NOTICE)
        calls_take_notice(streams, &message);
    else if (message.kind == LEG_JOIN)
        calls_take_join(streams, from, &message);
    else
        legs_deliver(streams, from, &message);
}
