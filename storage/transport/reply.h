/* Reading hiredis's replies. A reply of another shape than expected reads as empty, and is never followed astray. */
#pragma once

#include <hiredis.h>

#include "base/codec.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

/* Nil past the end. */
const redisReply *reply_item(const redisReply *reply, size_t index);
const char *reply_text(const redisReply *reply);
struct bytes reply_bytes(const redisReply *reply);
/* An integer, or the decimal number that a text starts with. */
int64_t reply_number(const redisReply *reply);
/* Whether it is an error whose first word is `word`. The rest differs between Redis and Valkey. */
bool reply_is_error(const redisReply *reply, const char *word);
