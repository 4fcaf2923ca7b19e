#include "storage/connection/store.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/text.h"
#include "storage/private_redis/private_redis.h"

static bool name_keys(struct store *store, const char *prefix, struct error *error)
{
    if (!text_is_name(prefix, "_.:-"))
        return error_invalid(error, "redis-prefix", "--redis-prefix takes 1 to 253 writes, digits and _ . : -");
    store->keys.meta = g_strdup_printf("{%s}:meta", prefix);
    store->keys.log = g_strdup_printf("{%s}:log", prefix);
    store->keys.leader = g_strdup_printf("{%s}:leader", prefix);
    store->keys.inbox = g_strdup_printf("{%s}:inbox", prefix);
    store->keys.touch = g_strdup_printf("{%s}:touch", prefix);
    store->keys.kinds = g_strdup_printf("{%s}:kinds", prefix);
    store->keys.records = g_strdup_printf("{%s}:records", prefix);
    store->keys.restore = g_strdup_printf("{%s}:restore", prefix);
    /* Redis's databases share their channels. */
    store->keys.relay = g_strdup_printf("{%s}:relay:%u", prefix, store->url->database);
    return true;
}

static bool load_authorities(struct store *store, const char *ca_file, struct error *error)
{
    if (!store->url->uses_tls)
        return !ca_file ||
               error_invalid(error, "redis-ca",
                             "--redis-ca needs a --redis URL that starts with rediss:// or sentinel+tls://");
    int count = gnutls_certificate_allocate_credentials(&store->authorities);
    if (count == 0)
        count = ca_file ? gnutls_certificate_set_x509_trust_file(store->authorities, ca_file, GNUTLS_X509_FMT_PEM)
                        : gnutls_certificate_set_x509_system_trust(store->authorities);
    return count > 0 ||
           error_invalid(error, "redis-ca", "cannot read a certificate from %s; give --redis-ca a PEM file",
                         ca_file ? ca_file : "the system's authorities");
}

static bool locate(struct store *store, const struct store_config *config, struct error *error)
{
    if (config->url) {
        store->url = store_url_parse(config->url, error);
        store->name = store->url ? g_strconcat("Redis at ", store->url->shown, NULL) : NULL;
        return store->url != NULL;
    }
    if (config->wait > 0)
        return error_invalid(error, "redis-wait", "--redis-wait needs --redis: the private Redis has no replicas");
    store->private_redis = private_redis_start(config->data_dir, error);
    if (!store->private_redis)
        return false;
    store->name = g_strconcat("the private Redis in ", config->data_dir, NULL);
    store->url = store_url_parse(private_redis_url(store->private_redis), error);
    return store->url != NULL;
}

struct store *store_open(const struct store_config *config, struct error *error)
{
    struct store *store = g_new0(struct store, 1);
    pthread_mutex_init(&store->primary_lock, NULL);
    pthread_mutex_init(&store->scans_lock, NULL);
    store->wait = config->wait;
    store->allow_loss = config->allow_loss;
    store->interrupt_fd = eventfd(0, EFD_CLOEXEC);
    if (store->interrupt_fd < 0)
        error_system(error, "cannot make an eventfd");
    else if (locate(store, config, error) && name_keys(store, config->prefix ? config->prefix : "berth", error) &&
             load_authorities(store, config->ca_file, error))
        return store;
    store_close(store);
    return NULL;
}

char *store_records_key(const struct store *store, const char *kind)
{
    return g_strconcat(store->keys.records, ":", kind, NULL);
}

void store_interrupt(struct store *store)
{
    eventfd_write(store->interrupt_fd, 1);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    private_redis_stop(store->private_redis);
    if (store->authorities)
        gnutls_certificate_free_credentials(store->authorities);
    if (store->interrupt_fd >= 0)
        close(store->interrupt_fd);
    g_free(store->keys.kinds);
    g_free(store->keys.records);
    g_free(store->keys.restore);
    g_free(store->keys.meta);
    g_free(store->keys.log);
    g_free(store->keys.leader);
    g_free(store->keys.inbox);
    g_free(store->keys.touch);
    g_free(store->keys.relay);
    pthread_mutex_destroy(&store->primary_lock);
    pthread_mutex_destroy(&store->scans_lock);
    store_url_free(store->url);
    g_free(store->name);
    g_free(store);
}
