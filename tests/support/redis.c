#include "support/redis.h"

#include <hiredis.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "support/folder.h"
#include "support/port.h"
#include "support/wait.h"

static GPtrArray *servers;

static void append_reply(GString *text, const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_INTEGER)
        g_string_append_printf(text, "%lld", reply->integer);
    else if (reply->str)
        g_string_append_len(text, reply->str, (gssize)reply->len);
    for (size_t i = 0; i < reply->elements; i++) {
        append_reply(text, reply->element[i]);
        g_string_append_c(text, '\n');
    }
}

const char *redis_call(const struct redis *redis, const char *format, ...)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    signal(SIGPIPE, SIG_IGN);

    redisContext *context = redisConnectUnix(redis->socket_path);
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = context->err ? NULL : redisvCommand(context, format, arguments);
    va_end(arguments);
    if (reply)
        append_reply(text, reply);
    freeReplyObject(reply);
    redisFree(context);
    return text->str;
}

static bool answers(struct redis *redis)
{
    if (!process_is_running(redis->process))
        cr_assert_fail("Redis ended: %s", process_log(redis->process));
    const char *reply = redis_call(redis, "PING");
    return reply[0] && !g_str_has_prefix(reply, "LOADING");
}

void redis_restart(struct redis *redis)
{
    process_restart(redis->process);
    WAIT_UNTIL(answers(redis));
}

struct redis *redis_start(const char *const *flags)
{
    struct redis *redis = g_new0(struct redis, 1);
    servers = servers ? servers : g_ptr_array_new();
    g_ptr_array_add(servers, redis);
    redis->port = port_reserve();
    g_snprintf(redis->url, sizeof redis->url, "redis://127.0.0.1:%d", redis->port);
    const char *folder = folder_path("redis-%d", redis->port);
    cr_assert(mkdir(folder, 0700) == 0);
    redis->socket_path = folder_path("redis-%d/socket", redis->port);

    g_autofree char *port = g_strdup_printf("%d", redis->port);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder,
                            "--unixsocket", redis->socket_path, "--save", "", "--appendonly", "yes", "--appendfsync",
                            "always", "--repl-diskless-sync-delay", "0", NULL);
    if (flags)
        g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    redis->process = process_start("redis", (const char *const *)argv, NULL);
    WAIT_UNTIL(answers(redis));
    return redis;
}
