/* One thread's blocking connection to the store's primary.
 *
 * An operation begins with store_connect() and ends at its first failure, so all its commands reach the same server.
 * Every failure and every error reply closes the connection, so the next operation finds a primary that has moved.
 * Errors are 503s that name the store and the cause. */
#pragma once

#include "storage/connection/store.h"
#include "storage/transport/reply.h"

struct store_connection {
    struct store *store;
    struct redis_socket *socket; /* NULL while closed */
    unsigned primary_changes;    /* the store's, when the socket was opened */
    int64_t found_fit_at_ms;     /* monotonic: when store_check_fitness() last passed on this socket; or 0 */
    bool hides_config;           /* this socket was refused CONFIG */
    bool subscribed;
    bool refused; /* whether the last failure was Redis's own "no", so that the command had no effect */
};

/* Lua, kept in a static variable. */
struct store_script {
    const char *source;
    char *digest; /* made on first use */
};

/* Scripts do not roll back, so one that writes more than once has this before its first write: an ACL must not deny it
 * halfway. Redis has checked the script's keys by then. */
#define STORE_LUA_CHECK_COMMANDS                                                                  \
    "for _, command in ipairs{'XADD', 'XTRIM', 'XRANGE', 'HSET', 'HDEL', 'SADD', 'SET', 'DEL',\n" \
    "                         'RPUSH', 'PEXPIRE'} do\n"                                           \
    "  if not redis.acl_check_cmd(command, KEYS[1], KEYS[1], KEYS[1], KEYS[1]) then\n"            \
    "    return redis.error_reply('NOPERM ' .. command)\n"                                        \
    "  end\n"                                                                                     \
    "end\n"

/* Unless it is connected to the current primary already. A failure here has sent no command. */
bool store_connect(struct store_connection *connection, struct error *error);
void store_disconnect(struct store_connection *connection);

/* Each returns a reply to free, or NULL. None returns an error reply. */
/* `format` is hiredis's. */
redisReply *store_call(struct store_connection *connection, struct error *error, const char *format, ...);
/* `words` holds its keys, then its arguments. */
redisReply *store_call_script(struct store_connection *connection, struct store_script *script, unsigned key_count,
                              const struct bytes *words, size_t word_count, struct error *error);
/* What a subscribed connection is sent next. */
redisReply *store_receive(struct store_connection *connection, struct error *error);

/* For a command that an ACL or a managed service may withhold: that refusal is returned as a reply, and leaves the
 * connection open. */
redisReply *store_call_optional(struct store_connection *connection, const char *command, struct error *error);

struct bytes store_word(const char *text);
/* A number as a word that lasts to the end of the enclosing block. */
#define STORE_NUMBER(number) store_number_word((char[24]){0}, (number))
struct bytes store_number_word(char out[24], uint64_t number);
