/* A heartbeat's way through the server.
 *
 * Most say what memory says already, and get no orders. Those are answered by the replica that they reach, without the
 * store. Any other goes to the leader, and its orders are then read from this replica's own memory, so that they
 * include what the report itself made room for. Either kind may be held in between. */
#include "api/logs/logs.h"
#include "api/request/request.h"
#include "api/routes/nodes/orders.h"
#include "api/routes/nodes/report.h"
#include "api/routes/tables.h"
#include "base/json/write.h"
#include "service/replica/replica.h"

#include <string.h>

enum standing { NO_ORDERS, ORDERS_SEEN, ORDERS_NEW };

static void free_report(void *report)
{
    report_release(report);
    g_free(report);
}

/* Read once, for as long as the flight lasts. */
static const struct report *report_of(struct flight *flight)
{
    if (flight->state)
        return flight->state;
    struct report *report = g_new(struct report, 1);
    if (!report_read(&flight->call, report)) {
        free_report(report);
        return NULL;
    }
    flight->free_state = free_report;
    return flight->state = report;
}

/* Prepares the call. NULL when memory alone cannot be answered from, for whatever reason. */
static const struct report *report_from_memory(struct flight *flight, struct error *error)
{
    return replica_ready(flight->api->replica, NULL) && flight_prepare(flight, error) ? report_of(flight) : NULL;
}

static enum standing standing_of(struct model *model, const struct report *report)
{
    struct node *node = node_find(model, report->beat.name);
    if (!node)
        return ORDERS_NEW;
    struct orders orders = heartbeat_orders(model, node, &report->beat);
    enum standing standing = orders.urgent ? ORDERS_NEW : orders.stop || orders.strays ? ORDERS_SEEN : NO_ORDERS;
    orders_release(&orders);
    return standing;
}

/* The node will not act on a hurried answer, so that is given no reads. */
static bool has_reads(const struct flight *flight)
{
    return !flight->is_hurried && logs_are_wanted(flight->api->logs, flight->target.parameters[0]);
}

static void send_no_orders(struct flight *flight)
{
    GString *text = flight->api->no_orders;
    if (text->len == 0) {
        g_autoptr(cJSON) answer = orders_json(&flight->call, &(struct orders){0});
        json_print(text, answer);
        g_string_append_c(text, '\n');
    }
    flight_send_json(flight, 200, bytes_of(text));
}

static bool give_orders(struct call *call)
{
    const struct report *report = report_of(flight_of(call));
    if (!report)
        return false;
    struct node *node = node_find(call->model, report->beat.name);
    if (!node)
        return error_set_code(call->error, ERROR_CONFLICT, "unknown_node",
                              "the node was deleted; send its resources to register it again");
    struct orders orders = heartbeat_orders(call->model, node, &report->beat);
    call->answer = orders_json(call, &orders);
    orders_release(&orders);
    if (has_reads(flight_of(call)))
        json_put(call->answer, "logs", logs_take_wanted(flight_of(call)->api->logs, node->name));
    return true;
}

static void answer(struct flight *flight)
{
    struct error error;
    const struct report *report = report_from_memory(flight, &error);
    if (report && standing_of(flight->call.model, report) == NO_ORDERS && !has_reads(flight))
        send_no_orders(flight);
    else
        flight_read(flight, give_orders, flight_send);
}

static bool has_news(struct flight *flight)
{
    return standing_of(flight->call.model, flight->state) == ORDERS_NEW || has_reads(flight);
}

/* Of two heartbeats of one node, only the newer may be held. */
static void hurry_older(struct flight *flight, hold_key key)
{
    for (struct hold *hold = NULL; (hold = holds_next(flight->api->holds, key, hold));) {
        struct flight *other = flight_of_hold(hold);
        if (strcmp(other->call.parameters[0], flight->call.parameters[0]) != 0)
            continue;
        if (other->arrived_us > flight->arrived_us)
            flight->is_hurried = true;
        else
            flight_hurry(other);
        return;
    }
}

static void hold_or_answer(struct flight *flight)
{
    hold_key key = hold_key_of_node(flight->target.parameters[0]);
    struct error error;
    const struct report *report = report_from_memory(flight, &error);
    if (report) {
        hurry_older(flight, key);
        flight_hold(flight, key, report->wait_ms, has_news, answer);
    } else {
        answer(flight);
    }
}

/* The report is read afresh, as the kinds of resource in it hold only for the model as it is now. */
static bool apply_report(struct call *call)
{
    struct report report;
    struct node *node = report_read(call, &report) ? report_apply(call, &report) : NULL;
    report_release(&report);
    if (node)
        replica_heard(flight_of(call)->api->replica, node);
    return node != NULL;
}

/* A refusal is left to the leader, because this replica may be behind. */
static struct node *confirm(struct flight *flight)
{
    struct error error;
    const struct report *report = report_from_memory(flight, &error);
    return report ? heartbeat_confirm(flight->call.model, &report->beat) : NULL;
}

/* A node's other connections carry logs, which any user can ask for, so they earn no rank. */
static void serve_heartbeat(struct flight *flight)
{
    exchange_rank(flight->exchange, CROWD_NODE);
    struct node *node = confirm(flight);
    if (!node) {
        flight_write(flight, hold_or_answer);
        return;
    }
    replica_heard(flight->api->replica, node);
    const struct report *report = flight->state;
    if (report->wait_ms > 0 || holds_count(flight->api->holds) > 0 || has_reads(flight))
        hold_or_answer(flight);
    else
        send_no_orders(flight);
}

const struct route heartbeat_routes[] = {
    {"POST", "/v1/nodes/{name}/heartbeat", ROUTE_NODES, apply_report, .serve = serve_heartbeat},
    {0},
};
