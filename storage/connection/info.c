#include "storage/connection/info.h"

#include <string.h>

char *store_info_text(const redisReply *info, const char *name)
{
    g_autofree char *label = g_strconcat("\n", name, ":", NULL);
    const char *found = strstr(reply_text(info), label);
    if (!found)
        return NULL;
    const char *value = found + strlen(label);
    return g_strndup(value, strcspn(value, "\r\n"));
}

int64_t store_info_number(const redisReply *info, const char *name)
{
    g_autofree char *text = store_info_text(info, name);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

bool store_info_memory(struct store_connection *connection, struct store_memory *memory, struct error *error)
{
    g_autoptr(redisReply) info = store_call(connection, error, "INFO memory");
    if (!info)
        return false;
    memory->used_bytes = store_info_number(info, "used_memory") - store_info_number(info, "mem_not_counted_for_evict");
    memory->limit_bytes = store_info_number(info, "maxmemory");
    return true;
}
