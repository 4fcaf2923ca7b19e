#include "protocol/task_status.h"

enum { MESSAGE_BYTES_MAX = 1024 };

#define AT(member) PROTOCOL_AT(struct task_status, member), .absence = PROTOCOL_LEFT_OUT

const struct protocol_field TASK_STATUS_FIELDS[] = {
    {"reason", 1, PROTOCOL_REASON, AT(reason)},
    {"exit_code", 5, PROTOCOL_INTEGER, AT(exit_code), .least = -INT32_MAX, .most = INT32_MAX, .absent = NO_EXIT_CODE},
    {"signal", 4, PROTOCOL_INTEGER, AT(signal), .most = UINT8_MAX},
    {"peak_memory", 3, PROTOCOL_INTEGER, AT(peak_memory_bytes), .most = INT64_C(1) << 53},
    {"cpu_seconds", 10, PROTOCOL_THOUSANDTHS, AT(cpu_ms), .most = INT64_C(1) << 49},
    {"gpu_utilisation", 11, PROTOCOL_THOUSANDTHS, AT(gpu_utilisation), .most = 100000},
    {"outage", 6, PROTOCOL_BOOL, AT(is_outage)},
    {"message", 2, PROTOCOL_TEXT, AT(message), .most = MESSAGE_BYTES_MAX},
    {"output_tail", 7, PROTOCOL_TEXT, AT(output_tail), .most = INT32_MAX}, /* the model keeps its end */
    {0},
};

/* The journal has these tags first, and in another order than the JSON. Rows with higher tags follow by themselves. */
static const unsigned LEADING_TAGS[] = {1, 2, 3, 4, 6, 5};

void task_status_encode(const struct task_status *status, GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LEADING_TAGS); i++)
        protocol_encode_field(protocol_find_tag(TASK_STATUS_FIELDS, LEADING_TAGS[i]), status, out);
    for (const struct protocol_field *field = TASK_STATUS_FIELDS; field->type; field++)
        if (field->tag > G_N_ELEMENTS(LEADING_TAGS))
            protocol_encode_field(field, status, out);
}

bool task_status_decode(struct bytes bytes, struct task_status *status)
{
    task_status_clear(status);
    return protocol_decode(TASK_STATUS_FIELDS, bytes, status) && status->reason != REASON_NONE;
}

struct task_status task_status_copy(const struct task_status *status)
{
    struct task_status copy = *status;
    for (const struct protocol_field *field = TASK_STATUS_FIELDS; field->type; field++)
        if (field->type == PROTOCOL_TEXT)
            PROTOCOL_MEMBER(char *, field, &copy) = g_strdup(PROTOCOL_MEMBER(char *, field, status));
    return copy;
}

void task_status_clear(struct task_status *status)
{
    protocol_clear(TASK_STATUS_FIELDS, status);
    protocol_init(TASK_STATUS_FIELDS, status);
}
