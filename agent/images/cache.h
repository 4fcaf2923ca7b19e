/* The images that a node has, in images/ of its data directory, which only root can enter:
 *
 *     HASH/           an image, unpacked, under the digits of its digest
 *     scratch/NAME/   one that is being pulled, or is to be removed
 *     pins/ATTEMPT    a link to the digest that the attempt runs, for the next agent
 *     names.json      the digest that each reference last stood for
 *
 * An image enters and leaves by a rename, so one that is there is whole. Nothing here takes long: filling and removing
 * a scratch folder is the caller's to do, in a thread. */
#pragma once

#include "base/json/parse.h"
#include "protocol/image_reference.h"

struct cached_image {
    char digest[IMAGE_DIGEST_SIZE];
    char *root;         /* its files, from the data directory */
    cJSON *config;      /* as the OCI specification has it */
    int64_t used_at_ms; /* by the wall clock */
};

/* How full the disk is. */
enum image_room { IMAGE_ROOM_AMPLE, IMAGE_ROOM_LOW, IMAGE_ROOM_NONE };

struct image_cache;

/* What an earlier agent left in scratch/ becomes garbage. */
struct image_cache *image_cache_open(const char *data_dir);
void image_cache_close(struct image_cache *cache);

/* NULL if it is not there. Otherwise it counts as just used, and lasts until it is dropped. */
const struct cached_image *image_cache_use(struct image_cache *cache, const char *digest);
/* A new empty folder's absolute path, to be given to one of the next two; or NULL. */
char *image_cache_make_scratch(const struct image_cache *cache, struct error *error);
/* Takes the folder, which has been filled. If that fails it is garbage. */
bool image_cache_add(struct image_cache *cache, const char *digest, char *folder, struct error *error);
void image_cache_add_garbage(struct image_cache *cache, char *folder);
/* A folder for the caller to remove and to free, or NULL. */
char *image_cache_take_garbage(struct image_cache *cache);

enum image_room image_cache_room(const struct image_cache *cache);
bool image_cache_is_empty(const struct image_cache *cache);
/* Makes garbage of the image that has been unused for longest, but not of one whose digest is in the set `needed`, or
 * that was used within `rest_ms`. False if there is none. */
bool image_cache_drop_oldest(struct image_cache *cache, GHashTable *needed, int64_t rest_ms);

/* Notes what a full reference stands for, whether or not the image is there yet; NULL for nothing. */
void image_cache_set_name(struct image_cache *cache, const char *reference, const char *digest);
/* Forgets those whose image is not there. */
void image_cache_prune_names(struct image_cache *cache);
/* What it last stood for, if that image is there; else NULL. */
const char *image_cache_find_name(const struct image_cache *cache, const char *reference);
/* The references of the images that were used last, sorted and ending with NULL. The list lasts until the next call. */
const char *const *image_cache_recent_names(struct image_cache *cache);

bool image_cache_pin(const struct image_cache *cache, const char *attempt, const char *digest, struct error *error);
void image_cache_unpin(const struct image_cache *cache, const char *attempt);
/* From each pinned attempt to its digest. Free it. */
GHashTable *image_cache_read_pins(const struct image_cache *cache);
