#include "service/replica/lookup.h"

#include "service/model/record/record.h"
#include "service/replica/parts.h"

struct lookup {
    struct operation operation;
    struct replica *replica;
    enum record_kind kind;
    char *key;
    lookup_done *done;
    void *context;
    redisReply *reply;
};

static bool run_lookup(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct lookup *lookup = CONTAINER_OF(operation, struct lookup, operation.store);
    g_autofree char *hash = store_records_key(connection->store, record_kind_name(lookup->kind));
    return (lookup->reply = store_call(connection, error, "HGET %s %s", hash, lookup->key)) != NULL;
}

static enum role_event finish_lookup(struct operation *operation)
{
    g_autofree struct lookup *lookup = CONTAINER_OF(operation, struct lookup, operation);
    g_autoptr(redisReply) reply = lookup->reply;
    lookup->replica->lookups--;
    lookup->done(lookup->context, reply ? reply_bytes(reply) : (struct bytes){"", 0},
                 reply ? NULL : &operation->store.error);
    g_free(lookup->key);
    return ROLE_UNCHANGED;
}

void lookup_record(struct replica *replica, enum record_kind kind, const char *key, lookup_done *done, void *context)
{
    static const struct operation_type type = {THREAD_LOOKUP, run_lookup, finish_lookup};
    struct lookup *lookup = g_new(struct lookup, 1);
    *lookup = (struct lookup){.replica = replica, kind, g_strdup(key), done, context};
    replica->lookups++;
    operation_start(&replica->state, &lookup->operation, &type);
}
