#include "api/logs/relay.h"

#include "service/replica/replica.h"

#include <string.h>

void logs_send(struct logs *logs, const char *to, const struct log_message *message)
{
    GString *bytes = g_string_new(NULL);
    log_message_encode(message, bytes);
    bool is_own = to && strcmp(to, replica_id(logs->api->replica)) == 0;
    if (!is_own)
        replica_relay(logs->api->replica, to, bytes_of(bytes));
    if (to && !is_own) {
        g_string_free(bytes, TRUE);
        return;
    }
    g_queue_push_tail(&logs->own_messages, g_string_free_to_bytes(bytes));
    timers_set(&logs->api->timers, &logs->delivery, 0);
}
