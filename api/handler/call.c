#include "api/handler/call.h"

#include <string.h>

const char *call_query(const struct call *call, const char *name)
{
    for (const struct query_item *item = call->query; item->name; item++)
        if (strcmp(item->name, name) == 0)
            return item->value;
    return NULL;
}

bool call_acts_for(const struct call *call, const char *user)
{
    return call->caller.is_admin || (!call->caller.is_reader && strcmp(call->caller.user, user) == 0);
}

bool call_wait(struct call *call, struct id job, int64_t wait_ms)
{
    if (call->waited_ms >= wait_ms)
        return false;
    call->wait_job = job;
    call->wait_ms = wait_ms;
    return true;
}
