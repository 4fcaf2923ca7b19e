/* The store is the Redis that holds a cluster's state. It keeps that state twice: as the current records, from which a
 * replica loads, and as a log of recent commits, by which a replica stays up to date (storage/log/commit.h).
 *
 * `struct store` says where that Redis is and what its keys are called. All threads share it, and each talks to Redis
 * through a connection of its own.
 *
 * Every key starts with the hash tag {PREFIX}:
 *
 *     meta         hash     the format, the cluster's id, the head of the log and the counts of records
 *     kinds        set      the kinds of record ever written
 *     records:KIND hash     the current records of one kind
 *     log          stream   one entry for each recent commit
 *     leader       string   the lease, which expires
 *     inbox:ID     list     writes that wait for the leadership ID; expires
 *     touch        string   written before WAIT; expires
 *     restore:ID:KIND       the records that a restore has sent so far; expires
 *     relay:DB     channel  messages to every replica; relay:DB:ID to one
 *     relay:DB:streams      the same, for streams */
#pragma once

#include <gnutls/gnutls.h>
#include <pthread.h>
#include <stdatomic.h>

#include "storage/config.h"
#include "storage/record.h"
#include "storage/transport/url.h"

struct store_primary {
    struct store_address address;
    unsigned primary_changes; /* how often the Sentinels had named another when they named this */
};

/* Only the fields that are atomic or have a lock change after store_open(). */
struct store {
    struct store_url *url;
    char *name; /* for messages, such as "Redis at redis://host:6379" */
    unsigned wait;
    bool allow_loss;
    struct private_redis *private_redis;          /* NULL with a URL of the user's */
    gnutls_certificate_credentials_t authorities; /* NULL without TLS */
    int interrupt_fd;

    struct {
        char *meta, *log, *leader, *inbox, *touch, *relay, *kinds, *records, *restore;
    } keys;

    /* The primary that the Sentinels last named, and how often that has changed. */
    pthread_mutex_t primary_lock;
    struct store_address primary;
    atomic_uint primary_changes;
    atomic_uint sentinel;             /* the one that is asked first */
    _Atomic int64_t replicated_at_ms; /* monotonic: when a Redis replica of this primary last confirmed a write; or 0 */

    /* A private Redis has no followers, so its log holds records only while a scan needs them. A commit holds the lock,
     * so a scan waits for one that leaves them out. Should that time out and land later, the scan fails. */
    pthread_mutex_t scans_lock;
    unsigned scans;

    atomic_bool has_warned; /* that Redis does not tell its settings */
};

/* Starts the private Redis if there is to be one. Connects to nothing. */
struct store *store_open(const struct store_config *config, struct error *error);
/* The key of the hash of one kind. Free it. */
char *store_records_key(const struct store *store, const char *kind);
/* Makes every call to Redis, on any thread, fail from now on. */
void store_interrupt(struct store *store);
/* Accepts NULL. No connection may be left. */
void store_close(struct store *store);
