#include "service/replica/peers/forward.h"

#include <assert.h>

#include "storage/messages/inbox.h"

enum { POST_BYTES = 1 << 20 };
enum { TAG_REPLICA = 1, TAG_NUMBER, TAG_WRITE };

void forward_init(struct forwarder *forwarder, struct replica_state *state)
{
    forwarder->state = state;
    forwarder->post.writes = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

void forward_release(struct forwarder *forwarder)
{
    g_ptr_array_unref(forwarder->post.writes);
}

static GBytes *encode(const struct replica_state *state, struct replica_request *request)
{
    GString *forwarded = g_string_new(NULL);
    codec_put_number(forwarded, TAG_REPLICA, (int64_t)state->id);
    codec_put_number(forwarded, TAG_NUMBER, (int64_t)request->number);
    size_t begun = codec_begin(forwarded, TAG_WRITE);
    request->type->encode(request, forwarded);
    codec_end(forwarded, begun);
    return g_string_free_to_bytes(forwarded);
}

bool forward_decode(GBytes *forwarded, struct store_answer *answer, struct bytes *write)
{
    struct bytes bytes;
    bytes.data = g_bytes_get_data(forwarded, &bytes.length);
    *write = (struct bytes){0};
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_REPLICA)
            answer->replica = (uint64_t)field.number;
        else if (field.tag == TAG_NUMBER)
            answer->number = (uint64_t)field.number;
        else if (field.tag == TAG_WRITE)
            *write = field.bytes;
    }
    return !field.damaged && write->data;
}

static bool run_post(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct inbox_post *post = CONTAINER_OF(operation, struct inbox_post, operation.store);
    return store_inbox_post(connection, post->leadership, post->writes, error);
}

static enum role_event finish_post(struct operation *operation)
{
    struct forwarder *forwarder = CONTAINER_OF(operation, struct forwarder, post.operation);
    struct request_queues *requests = &forwarder->state->requests;
    g_ptr_array_set_size(forwarder->post.writes, 0);
    if (operation->store.succeeded || operation->store.may_have_run)
        return ROLE_UNCHANGED;
    LIST_EACH(struct replica_request, request, &requests->forwarded, queue_link)
        if (request->number >= forwarder->post.first_number)
            requests_move(request, &requests->writes);
    return ROLE_UNCHANGED;
}

void forward_step(struct forwarder *forwarder)
{
    static const struct operation_type type = {THREAD_CALLS, run_post, finish_post};
    struct replica_state *state = forwarder->state;
    assert(state->role == REPLICA_FOLLOWING);
    if (list_is_empty(&state->requests.writes) || health_is_down(&state->health) ||
        !operation_is_due(state, &forwarder->post.operation))
        return;
    forwarder->post.leadership = state->position.leadership;
    forwarder->post.first_number = forwarder->last_number + 1;
    struct replica_request *request;
    for (size_t bytes = 0; bytes < POST_BYTES && (request = requests_first(&state->requests.writes));) {
        request->number = ++forwarder->last_number;
        requests_move(request, &state->requests.forwarded);
        GBytes *forwarded = encode(state, request);
        bytes += g_bytes_get_size(forwarded);
        g_ptr_array_add(forwarder->post.writes, forwarded);
    }
    operation_start(state, &forwarder->post.operation, &type);
}

/* Answers come in the order of their writes, so the search ends at once unless a write was lost. */
static void take_answer(struct replica_state *state, const struct store_answer *answer)
{
    LIST_EACH(struct replica_request, request, &state->requests.forwarded, queue_link) {
        if (request->number == answer->number) {
            requests_move(request, &state->requests.answered);
            request->type->accept(request, answer->bytes);
            return;
        }
    }
}

void forward_take_answers(struct replica_state *state, const struct store_entry *entry)
{
    for (guint i = 0; i < entry->answers->len; i++) {
        const struct store_answer *answer = &g_array_index(entry->answers, struct store_answer, i);
        if (answer->replica == state->id)
            take_answer(state, answer);
    }
}
