#include "storage/transport/login.h"

bool login_send(struct redis_socket *socket, const struct store_url *url, struct error *error)
{
    if (!url->password)
        return true;
    g_autoptr(redisReply) reply = url->user ? redis_socket_call(socket, error, "AUTH %s %s", url->user, url->password)
                                            : redis_socket_call(socket, error, "AUTH %s", url->password);
    if (!reply)
        return false;
    if (reply->type != REDIS_REPLY_ERROR)
        return true;
    /* Redis's own text is left out, as some of its errors quote the command's arguments. */
    if (reply_is_error(reply, "WRONGPASS"))
        return error_set(error, ERROR_UNAVAILABLE, "it refuses the user or the password in the URL");
    return error_set(error, ERROR_UNAVAILABLE, "it refuses AUTH; if it has no password, take that out of the URL");
}
