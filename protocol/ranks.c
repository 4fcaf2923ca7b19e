#include "protocol/ranks.h"

#include <string.h>
#include <sys/resource.h>

const int RANK_LIMITS[] = {RLIMIT_STACK, RLIMIT_MEMLOCK, RLIMIT_NOFILE, RLIMIT_CORE,  RLIMIT_AS,
                           RLIMIT_DATA,  RLIMIT_FSIZE,   RLIMIT_CPU,    RLIMIT_NPROC, RLIMIT_RSS};

#define SETUP(member) PROTOCOL_AT(struct rank_setup, member)
#define ORDER(member) PROTOCOL_AT(struct rank_order, member)
#define OR_AS_TASK .least = RANK_AS_TASK, .absent = RANK_AS_TASK
#define LIMIT(at)                                                                                \
    {                                                                                            \
        NULL, 32 + (at), PROTOCOL_INTEGER, SETUP(soft_limits[at]), OR_AS_TASK, .most = INT64_MAX \
    }

const struct protocol_field RANK_SETUP_FIELDS[] = {
    {NULL, 1, PROTOCOL_INTEGER, SETUP(count), .most = INT32_MAX},
    {NULL, 2, PROTOCOL_TEXTS, SETUP(command)},
    {NULL, 3, PROTOCOL_VARIABLES, SETUP(environment)},
    {NULL, 4, PROTOCOL_BOOL, SETUP(drops_environment)},
    {NULL, 5, PROTOCOL_TEXT, SETUP(cwd)},
    {NULL, 6, PROTOCOL_BOOL, SETUP(searches_cwd)},
    {NULL, 7, PROTOCOL_INTEGER, SETUP(umask), OR_AS_TASK, .most = 0777},
    {NULL, 8, PROTOCOL_INTEGER, SETUP(label_width), .most = 10},
    {NULL, 9, PROTOCOL_BOOL, SETUP(is_unbuffered)},
    {NULL, 10, PROTOCOL_BOOL, SETUP(appends)},
    {NULL, 11, PROTOCOL_TEXT, SETUP(pid_variable)},
    LIMIT(0),
    LIMIT(1),
    LIMIT(2),
    LIMIT(3),
    LIMIT(4),
    LIMIT(5),
    LIMIT(6),
    LIMIT(7),
    LIMIT(8),
    LIMIT(9),
    {0},
};

const struct protocol_field RANK_ORDER_FIELDS[] = {
    {NULL, 1, PROTOCOL_TEXTS, ORDER(command)},
    {NULL, 2, PROTOCOL_VARIABLES, ORDER(variables)},
    {NULL, 3, PROTOCOL_INTEGER, ORDER(cores), .most = INT32_MAX},
    {NULL, 4, PROTOCOL_BITS, ORDER(gpus)},
    {NULL, 5, PROTOCOL_TEXT, ORDER(input)},
    {NULL, 6, PROTOCOL_TEXT, ORDER(output)},
    {NULL, 7, PROTOCOL_TEXT, ORDER(errors)},
    {NULL, 8, PROTOCOL_BOOL, ORDER(takes_input)},
    {NULL, 9, PROTOCOL_INTEGER, ORDER(terminal_size), .most = INT32_MAX},
    {0},
};

void rank_frame_put(GString *out, struct rank_frame frame)
{
    uint32_t numbers[] = {GUINT32_TO_BE(frame.number), GUINT32_TO_BE((uint32_t)frame.bytes.length)};
    g_string_append_c(out, (char)frame.kind);
    g_string_append_len(out, (const char *)numbers, sizeof numbers);
    g_string_append_len(out, frame.bytes.data, (gssize)frame.bytes.length);
}

bool rank_frame_take(struct bytes *rest, struct rank_frame *frame)
{
    uint32_t numbers[2];
    if (rest->length < RANK_FRAME_HEAD)
        return false;
    memcpy(numbers, rest->data + 1, sizeof numbers);
    size_t length = GUINT32_FROM_BE(numbers[1]);
    if (rest->length - RANK_FRAME_HEAD < length)
        return false;
    *frame = (struct rank_frame){
        (unsigned char)rest->data[0], GUINT32_FROM_BE(numbers[0]), {rest->data + RANK_FRAME_HEAD, length}};
    *rest = (struct bytes){frame->bytes.data + length, rest->length - RANK_FRAME_HEAD - length};
    return true;
}

void rank_frame_put_record(GString *out, enum rank_frame_kind kind, uint32_t number,
                           const struct protocol_field *fields, const void *record)
{
    g_autoptr(GString) encoded = g_string_new(NULL);
    for (const struct protocol_field *field = fields; field->type; field++)
        protocol_encode_field(field, record, encoded);
    rank_frame_put(out, (struct rank_frame){kind, number, bytes_of(encoded)});
}
