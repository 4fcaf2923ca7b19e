#include "service/replica/core/state.h"
#include "storage/messages/inbox.h"

enum { POST_BYTES = 1 << 20 };
enum { TAG_REPLICA = 1, TAG_NUMBER, TAG_WRITE };

static GBytes *write_letter(const struct replica *replica, struct replica_request *request)
{
    GString *letter = g_string_new(NULL);
    codec_put_number(letter, TAG_REPLICA, (int64_t)replica->id);
    codec_put_number(letter, TAG_NUMBER, (int64_t)request->number);
    size_t begun = codec_begin(letter, TAG_WRITE);
    request->type->encode(request, letter);
    codec_end(letter, begun);
    return g_string_free_to_bytes(letter);
}

bool forward_open_letter(GBytes *letter, struct store_answer *answer, struct bytes *write)
{
    struct bytes bytes;
    bytes.data = g_bytes_get_data(letter, &bytes.length);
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

static bool run_post(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct post *post = CONTAINER_OF(errand, struct post, errand.store);
    return store_inbox_post(connection, post->leadership, post->letters, error);
}

static void take_post(struct replica *replica, struct errand *errand)
{
    g_ptr_array_set_size(replica->forward.post.letters, 0);
    if (errand->store.succeeded || errand->store.may_have_run)
        return;
    LIST_EACH(struct replica_request, request, &replica->stages.forwarded, stage)
        if (request->number >= replica->forward.post.first_number)
            list_append(&replica->stages.writes, &request->stage);
}

void forward_step(struct replica *replica)
{
    static const struct errand_type type = {LANE_COURIER, run_post, take_post};
    struct forward *forward = &replica->forward;
    if (list_is_empty(&replica->stages.writes) || health_refuses(replica) ||
        !errand_is_due(replica, &forward->post.errand))
        return;
    forward->post.leadership = replica->position.leadership;
    forward->post.first_number = forward->last_number + 1;
    struct replica_request *request;
    for (size_t bytes = 0; bytes < POST_BYTES && (request = stages_first(&replica->stages.writes));) {
        request->number = ++forward->last_number;
        list_append(&replica->stages.forwarded, &request->stage);
        GBytes *letter = write_letter(replica, request);
        bytes += g_bytes_get_size(letter);
        g_ptr_array_add(forward->post.letters, letter);
    }
    errand_send(replica, &forward->post.errand, &type);
}

/* Answers come in the order of their letters, so the search ends at once unless a letter was lost. */
static void take_answer(struct replica *replica, const struct store_answer *answer)
{
    LIST_EACH(struct replica_request, request, &replica->stages.forwarded, stage) {
        if (request->number == answer->number) {
            list_append(&replica->stages.answered, &request->stage);
            request->type->accept(request, answer->bytes);
            return;
        }
    }
}

void forward_take_answers(struct replica *replica, const struct store_entry *entry)
{
    for (guint i = 0; i < entry->answers->len; i++) {
        const struct store_answer *answer = &g_array_index(entry->answers, struct store_answer, i);
        if (answer->replica == replica->id)
            take_answer(replica, answer);
    }
}

void forward_again(struct replica *replica)
{
    stages_restart(replica, &replica->stages.forwarded);
}
