/* A heartbeat's way through the server.
 *
 * Most say what memory says already, and get no orders. Those are answered by the replica that they reach, without the
 * store. Any other goes to the leader, and its orders are then read from this replica's own memory, so that they
 * include what the report itself made room for. Either kind may be held in between. */
#include "api/request/node_notices.h"
#include "api/request/request.h"
#include "api/routes/nodes/orders.h"
#include "api/routes/nodes/report.h"
#include "base/json/write.h"
#include "service/replica/replica.h"

#include <string.h>

enum order_state { NO_ORDERS, ORDERS_SEEN, ORDERS_NEW };

static void free_report(void *report)
{
    report_release(report);
    g_free(report);
}

/* Read once, for as long as the request lasts. */
static const struct node_report *report_of(struct api_request *request)
{
    if (request->state)
        return request->state;
    struct node_report *report = g_new(struct node_report, 1);
    if (!report_read(&request->call, report)) {
        free_report(report);
        return NULL;
    }
    request->free_state = free_report;
    return request->state = report;
}

/* Prepares the call. NULL when memory alone cannot be answered from, for whatever reason. */
static const struct node_report *report_from_memory(struct api_request *request, struct error *error)
{
    return replica_ready(request->api->replica, NULL) && api_request_prepare(request, error) ? report_of(request)
                                                                                             : NULL;
}

static enum order_state order_state_of(struct model *model, const struct node_report *report)
{
    struct node *node = node_find(model, report->beat.name);
    if (!node)
        return ORDERS_NEW;
    struct orders orders = heartbeat_orders(model, node, &report->beat);
    enum order_state state = orders.urgent ? ORDERS_NEW : orders.stop || orders.strays ? ORDERS_SEEN : NO_ORDERS;
    orders_release(&orders);
    return state;
}

/* The node will not act on a hurried answer, so that is given no notices. */
static bool has_notices(const struct api_request *request)
{
    return !request->must_not_wait && node_notices_wait_for(request->api->node_notices, request->uri.parameters[0]);
}

static void send_no_orders(struct api_request *request)
{
    struct api *api = request->api;
    if (!api->no_orders) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_print_and_free(text, orders_json(&request->call, &(struct orders){0}));
        g_string_append_c(text, '\n');
        api->no_orders = stock_answer_create(&(struct exchange_answer){200, JSON_TYPE, bytes_of(text)});
    }
    api_request_send_stock(request, api->no_orders);
}

static bool give_orders(struct call *call)
{
    const struct node_report *report = report_of(api_request_of(call));
    if (!report)
        return false;
    struct node *node = node_find(call->model, report->beat.name);
    if (!node)
        return error_set_code(call->error, ERROR_CONFLICT, "unknown_node",
                              "the node was deleted; send its resources to register it again");
    struct orders orders = heartbeat_orders(call->model, node, &report->beat);
    call->answer = orders_json(call, &orders);
    orders_release(&orders);
    if (has_notices(api_request_of(call)))
        node_notices_take(api_request_of(call)->api->node_notices, node->name, call->answer);
    return true;
}

static void answer(struct api_request *request)
{
    struct error error;
    const struct node_report *report = report_from_memory(request, &error);
    if (report && order_state_of(request->call.model, report) == NO_ORDERS && !has_notices(request))
        send_no_orders(request);
    else
        api_request_read(request, give_orders, api_request_send);
}

static bool has_news(struct api_request *request)
{
    return order_state_of(request->call.model, request->state) == ORDERS_NEW || has_notices(request);
}

/* Of two heartbeats of one node, only the newer may be held. */
static void hurry_older(struct api_request *request, long_poll_key key)
{
    for (struct long_poll *long_poll = NULL; (long_poll = long_polls_next(request->api->long_polls, key, long_poll));) {
        struct api_request *other = api_request_of_long_poll(long_poll);
        if (strcmp(other->call.parameters[0], request->call.parameters[0]) != 0)
            continue;
        if (other->arrived_us > request->arrived_us)
            request->must_not_wait = true;
        else
            api_request_stop_waiting(other);
        return;
    }
}

static void hold_or_answer(struct api_request *request)
{
    long_poll_key key = long_poll_key_of_node(request->uri.parameters[0]);
    struct error error;
    const struct node_report *report = report_from_memory(request, &error);
    if (report) {
        hurry_older(request, key);
        api_request_wait(request, key, report->wait_ms, has_news, answer);
    } else {
        answer(request);
    }
}

/* The report is read afresh, as the kinds of resource in it hold only for the model as it is now. */
static bool apply_report(struct call *call)
{
    struct node_report report;
    struct node *node = report_read(call, &report) ? report_apply(call, &report) : NULL;
    report_release(&report);
    if (node)
        replica_heard(api_request_of(call)->api->replica, node);
    return node != NULL;
}

/* A refusal is left to the leader, because this replica may be behind. */
static struct node *confirm(struct api_request *request)
{
    struct error error;
    const struct node_report *report = report_from_memory(request, &error);
    return report ? heartbeat_confirm(request->call.model, &report->beat) : NULL;
}

/* Only this connection counts as a node's. Its others carry logs, which any user can ask for. */
static void serve_heartbeat(struct api_request *request)
{
    exchange_set_peer(request->exchange, PEER_NODE);
    struct node *node = confirm(request);
    if (!node) {
        api_request_write(request, hold_or_answer);
        return;
    }
    replica_heard(request->api->replica, node);
    const struct node_report *report = request->state;
    if (report->wait_ms > 0 || long_polls_count(request->api->long_polls) > 0 || has_notices(request))
        hold_or_answer(request);
    else
        send_no_orders(request);
}

const struct route heartbeat_routes[] = {
    {"POST", "/v1/nodes/{name}/heartbeat", ROUTE_NODES, apply_report, .serve = serve_heartbeat},
    {0},
};
