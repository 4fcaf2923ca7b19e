#include "api/events/events.h"

#include "api/events/history.h"
#include "base/clock.h"
#include "service/replica/replica.h"

/* Proxies close a connection that is quiet for long. */
enum { KEEP_ALIVE_MS = 15000, BATCH_BYTES = 16 << 10 };

struct events {
    struct api *api;
    struct history *history;
    struct list listeners;
};

struct event_listener {
    struct api_request *request;
    history_cursor cursor;
    struct timer quiet;
    struct list link;
};

static void end(void *context)
{
    struct event_listener *listener = context;
    timers_cancel(&listener->request->api->timers, &listener->quiet);
    list_remove(&listener->link);
    exchange_stream_end(listener->request->exchange, true);
    api_request_destroy(listener->request);
}

static void write_out(struct event_listener *listener, const GString *text)
{
    exchange_stream_write(listener->request->exchange, bytes_of(text));
    timers_set(&listener->request->api->timers, &listener->quiet, clock_monotonic_ms() + KEEP_ALIVE_MS);
}

/* Moves the listener to the present, and gives it the id to resume from. */
static void write_present(struct event_listener *listener, const char *lines)
{
    const struct history *history = listener->request->api->events->history;
    char id[HISTORY_ID_SIZE];
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "id: %s\n%s\n\n", history_end_id(history, id), lines);
    listener->cursor = history_end(history);
    write_out(listener, text);
}

static void write_reset(struct event_listener *listener)
{
    write_present(listener, "event: reset\ndata: {\"message\":\"some events were missed; read the state again\"}");
}

static void feed(void *context)
{
    struct event_listener *listener = context;
    struct api *api = listener->request->api;
    const struct history *history = api->events->history;
    struct model *model = replica_model(api->replica);
    if (listener->cursor == history_end(history) || !exchange_stream_is_drained(listener->request->exchange))
        return;
    if (!history_contains(history, listener->cursor)) {
        write_reset(listener);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    while (listener->cursor < history_end(history) && text->len < BATCH_BYTES)
        history_write(history, listener->cursor++, model, text);
    write_out(listener, text);
}

/* A replica that has lost the store would seem merely quiet, so it ends the stream for the client to move on. */
static void on_quiet(struct timer *timer)
{
    struct event_listener *listener = CONTAINER_OF(timer, struct event_listener, quiet);
    struct api *api = listener->request->api;
    if (!replica_ready(api->replica, NULL))
        end(listener);
    else if (exchange_stream_is_drained(listener->request->exchange) &&
             listener->cursor == history_end(api->events->history))
        write_present(listener, ": waiting");
    else
        timers_set(&api->timers, timer, clock_monotonic_ms() + KEEP_ALIVE_MS);
}

static void begin(struct api_request *request)
{
    struct events *events = request->api->events;
    struct event_listener *listener = request->state = g_new(struct event_listener, 1);
    request->free_state = g_free;
    *listener = (struct event_listener){request, .quiet.fire = on_quiet};
    list_append(&events->listeners, &listener->link);
    api_request_begin_stream(request, "text/event-stream");
    exchange_watch(request->exchange, (struct exchange_watcher){end, feed, listener});

    const char *last_id = exchange_header(request->exchange, "Last-Event-ID");
    if (!last_id || !*last_id) {
        write_present(listener, ": waiting");
    } else if (history_seek(events->history, last_id, &listener->cursor)) {
        g_autoptr(GString) comment = g_string_new(": resuming\n\n");
        write_out(listener, comment);
    } else {
        write_reset(listener);
    }
    if (request->api->is_stopping)
        end(listener);
}

/* The read brings this replica at least as far as the one that gave the last id. */
void events_serve(struct api_request *request)
{
    api_request_read(request, NULL, begin);
}

struct events *events_create(struct api *api)
{
    struct events *events = g_new0(struct events, 1);
    events->api = api;
    events->history = history_create();
    list_init(&events->listeners);
    return events;
}

void events_stop(struct events *events)
{
    LIST_EACH(struct event_listener, listener, &events->listeners, link)
        end(listener);
}

void events_destroy(struct events *events)
{
    if (!events)
        return;
    history_destroy(events->history);
    g_free(events);
}

void events_restart(struct events *events, uint64_t sequence)
{
    history_restart(events->history, replica_model(events->api->replica), sequence);
    events_publish(events);
}

void events_note_commit(struct events *events, uint64_t sequence, const struct store_record *records, size_t count)
{
    history_note(events->history, replica_model(events->api->replica), sequence, records, count);
}

void events_publish(struct events *events)
{
    history_publish(events->history);
    LIST_EACH(struct event_listener, listener, &events->listeners, link)
        feed(listener);
}
