#include "api/notices/courier.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "api/notices/message.h"
#include "api/notices/transfer.h"
#include "base/log.h"

/* A job may print to megabytes, so one read takes notices only until they fill this. */
enum { TAKE_BYTES = 1 << 20 };

struct delivery {
    char *hook;
    struct hook_settings settings;
    struct message message;
    struct delivery_result result;
};

struct courier {
    struct replica *replica;
    struct transfers *transfers;
    GThreadPool *senders;
    int wake_fd;

    struct replica_request read;
    bool is_reading;
    GQueue taken;      /* deliveries, until the read has finished */
    GAsyncQueue *sent; /* deliveries that have their result */
};

static void delivery_free(void *pointer)
{
    struct delivery *delivery = pointer;
    hook_settings_release(&delivery->settings);
    message_release(&delivery->message);
    g_free(delivery->hook);
    g_free(delivery);
}

static struct delivery *delivery_create(struct model *model, const struct notice *notice)
{
    struct delivery *delivery = g_new(struct delivery, 1);
    *delivery = (struct delivery){g_strdup(notice->hook->name), hook_settings_copy(&notice->hook->settings),
                                  .result.outcome = DELIVERY_UNTRIED};
    struct error error;
    if (!message_compose(&delivery->message, model, notice, &error)) {
        delivery->result.outcome = DELIVERY_BARRED;
        g_strlcpy(delivery->result.failure, error.message, sizeof delivery->result.failure);
    }
    return delivery;
}

static void hand_back(struct courier *courier, struct delivery *delivery)
{
    g_async_queue_push(courier->sent, delivery);
    eventfd_write(courier->wake_fd, 1);
}

static void send_on_thread(void *pointer, void *context)
{
    struct courier *courier = context;
    struct delivery *delivery = pointer;
    delivery->result = transfer_run(courier->transfers, &delivery->settings, &delivery->message);
    hand_back(courier, delivery);
}

/* A read is run again only on a model that has been loaded afresh, in which nothing is taken. */
static void take_due(struct replica_request *read)
{
    struct courier *courier = CONTAINER_OF(read, struct courier, read);
    g_queue_clear_full(&courier->taken, delivery_free);
    if (!replica_leads(courier->replica))
        return;
    struct model *model = replica_model(courier->replica);
    size_t bytes = 0;
    for (GTreeNode *entry = g_tree_node_first(model->hooks); entry; entry = g_tree_node_next(entry)) {
        const struct notice *notice;
        while (bytes < TAKE_BYTES && (notice = notice_take(model, g_tree_node_value(entry)))) {
            struct delivery *delivery = delivery_create(model, notice);
            bytes += delivery->message.body->len;
            g_queue_push_tail(&courier->taken, delivery);
        }
    }
}

static void send_taken(struct replica_request *read, const struct error *error)
{
    struct courier *courier = CONTAINER_OF(read, struct courier, read);
    courier->is_reading = false;
    for (struct delivery *delivery; (delivery = g_queue_pop_head(&courier->taken));) {
        if (error || delivery->result.outcome == DELIVERY_BARRED)
            hand_back(courier, delivery);
        else
            g_thread_pool_push(courier->senders, delivery, NULL);
    }
    eventfd_write(courier->wake_fd, 1); /* more may have come due meanwhile */
}

static void settle(struct model *model, const struct delivery *delivery)
{
    /* An outage is logged once, rather than with each try. */
    const struct hook *hook = hook_find(model, delivery->hook);
    const char *failure = delivery->result.failure;
    if (hook && *failure &&
        (g_strcmp0(hook->history.failure, failure) != 0 || hook->history.delivered_at_ms > hook->history.failed_at_ms))
        log_warn("hook %s did not take notice %s: %s", hook->name, delivery->message.id, failure);
    notice_settle(model, delivery->message.id, &delivery->result);
}

static bool has_due(const struct model *model)
{
    for (GTreeNode *entry = g_tree_node_first(model->hooks); entry; entry = g_tree_node_next(entry))
        if (notice_is_due(model, g_tree_node_value(entry)))
            return true;
    return false;
}

/* The loop ticks often enough for the end of a backoff to need no timer. */
void courier_step(struct courier *courier)
{
    static const struct replica_request_type type = {.run = take_due, .finish = send_taken};
    struct model *model = replica_model(courier->replica);
    if (g_tree_nnodes(model->hooks) == 0)
        return;
    for (struct delivery *delivery; (delivery = g_async_queue_try_pop(courier->sent)); delivery_free(delivery))
        settle(model, delivery);
    if (courier->is_reading || !has_due(model))
        return;
    courier->is_reading = true;
    courier->read = (struct replica_request){&type};
    replica_read(courier->replica, &courier->read);
}

int courier_fd(const struct courier *courier)
{
    return courier->wake_fd;
}

void courier_clear_fd(struct courier *courier)
{
    eventfd_read(courier->wake_fd, &(eventfd_t){0});
}

struct courier *courier_create(struct replica *replica, struct error *error)
{
    int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0) {
        error_system(error, "cannot make an eventfd");
        return NULL;
    }
    struct courier *courier = g_new(struct courier, 1);
    *courier =
        (struct courier){replica, transfers_create(), g_thread_pool_new(send_on_thread, courier, -1, FALSE, NULL),
                         wake_fd, .sent = g_async_queue_new_full(delivery_free)};
    return courier;
}

void courier_destroy(struct courier *courier)
{
    if (!courier)
        return;
    transfers_stop(courier->transfers);
    g_thread_pool_free(courier->senders, FALSE, TRUE);
    transfers_destroy(courier->transfers);
    g_async_queue_unref(courier->sent);
    close(courier->wake_fd);
    g_free(courier);
}
