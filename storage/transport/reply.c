#include "storage/transport/reply.h"

#include <string.h>

const redisReply *reply_item(const redisReply *reply, size_t index)
{
    static const redisReply nil = {.type = REDIS_REPLY_NIL};
    return index < reply->elements ? reply->element[index] : &nil;
}

const char *reply_text(const redisReply *reply)
{
    return reply->str ? reply->str : "";
}

struct bytes reply_bytes(const redisReply *reply)
{
    return (struct bytes){reply_text(reply), reply->len};
}

int64_t reply_number(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_INTEGER ? reply->integer : g_ascii_strtoll(reply_text(reply), NULL, 10);
}

bool reply_is_error(const redisReply *reply, const char *word)
{
    return reply->type == REDIS_REPLY_ERROR && strcspn(reply->str, " ") == strlen(word) &&
           g_str_has_prefix(reply->str, word);
}
