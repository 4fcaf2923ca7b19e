#include "agent/images/cache.h"

#include "agent/images/registry.h"
#include "base/clock.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DIGEST_PREFIX "sha256:"

/* The server stores them with the node, so they are few. */
enum { RECENT_NAMES_MAX = 32 };

struct image_cache {
    char *folder, *scratch, *pins, *names_path;
    GHashTable *images; /* by digest */
    GHashTable *names;  /* from a reference to a digest */
    GPtrArray *garbage;
    char **recent_names; /* NULL when they must be found anew */
};

static void free_image(void *pointer)
{
    struct cached_image *image = pointer;
    cJSON_Delete(image->config);
    g_free(image->root);
    g_free(image);
}

/* A colon would end the path in the options of a mount. */
static const char *hash_of(const char *digest)
{
    return digest + strlen(DIGEST_PREFIX);
}

static cJSON *read_json(const char *path)
{
    g_autofree char *text = NULL;
    size_t length;
    struct error ignored;
    return g_file_get_contents(path, &text, &length, NULL) ? json_parse(text, length, &ignored) : NULL;
}

static struct cached_image *load_image(const char *digest, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, IMAGE_CONFIG_NAME, NULL);
    struct stat status;
    cJSON *config = stat(folder, &status) == 0 ? read_json(path) : NULL;
    if (!config)
        return NULL;
    struct cached_image *image = g_new(struct cached_image, 1);
    *image = (struct cached_image){.root = g_build_filename("images", hash_of(digest), IMAGE_ROOT_NAME, NULL),
                                   .config = config,
                                   .used_at_ms = status.st_mtime * 1000};
    g_strlcpy(image->digest, digest, sizeof image->digest);
    return image;
}

/* The new name is made without writing to the disk, which may be full. */
static void discard(struct image_cache *cache, const char *folder)
{
    g_autofree char *name = g_uuid_string_random(), *garbage = g_build_filename(cache->scratch, name, NULL);
    if (rename(folder, garbage) == 0)
        image_cache_add_garbage(cache, g_steal_pointer(&garbage));
    else
        log_warn("cannot discard %s: %s", folder, g_strerror(errno));
}

static void load_images(struct image_cache *cache)
{
    g_autoptr(GDir) scratch = g_dir_open(cache->scratch, 0, NULL), folder = g_dir_open(cache->folder, 0, NULL);
    for (const char *name; scratch && (name = g_dir_read_name(scratch));)
        image_cache_add_garbage(cache, g_build_filename(cache->scratch, name, NULL));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *digest = g_strconcat(DIGEST_PREFIX, name, NULL);
        g_autofree char *path = g_build_filename(cache->folder, name, NULL);
        struct cached_image *image = image_is_digest(digest) ? load_image(digest, path) : NULL;
        if (image)
            g_hash_table_insert(cache->images, image->digest, image);
        else if (image_is_digest(digest))
            discard(cache, path);
    }
}

static void load_names(struct image_cache *cache)
{
    g_autoptr(cJSON) names = read_json(cache->names_path);
    struct image_reference reference;
    struct error ignored;
    JSON_EACH(name, cJSON_IsObject(names) ? names : NULL)
        if (cJSON_IsString(name) && g_hash_table_contains(cache->images, name->valuestring) &&
            image_reference_parse(name->string, &reference, &ignored))
            g_hash_table_insert(cache->names, g_strdup(reference.full), g_strdup(name->valuestring));
}

/* Without the file, images are only of no use while their registry is down. So the loop does not wait for a sync. */
static void save_names(struct image_cache *cache)
{
    g_autoptr(cJSON) names = json_object();
    GHashTableIter each;
    g_hash_table_iter_init(&each, cache->names);
    for (void *reference, *digest; g_hash_table_iter_next(&each, &reference, &digest);)
        json_put(names, reference, json_text(digest));
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, names);
    g_file_set_contents_full(cache->names_path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

struct image_cache *image_cache_open(const char *data_dir)
{
    struct image_cache *cache = g_new(struct image_cache, 1);
    char *folder = g_build_filename(data_dir, "images", NULL);
    *cache = (struct image_cache){
        .folder = folder,
        .scratch = g_build_filename(folder, "scratch", NULL),
        .pins = g_build_filename(folder, "pins", NULL),
        .names_path = g_build_filename(folder, "names.json", NULL),
        .images = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_image),
        .names = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free),
        .garbage = g_ptr_array_new_with_free_func(g_free),
    };
    load_images(cache);
    load_names(cache);
    return cache;
}

void image_cache_close(struct image_cache *cache)
{
    if (!cache)
        return;
    g_strfreev(cache->recent_names);
    g_ptr_array_unref(cache->garbage);
    g_hash_table_unref(cache->names);
    g_hash_table_unref(cache->images);
    g_free(cache->names_path);
    g_free(cache->pins);
    g_free(cache->scratch);
    g_free(cache->folder);
    g_free(cache);
}

static void forget(struct image_cache *cache, struct cached_image *image)
{
    g_hash_table_remove(cache->images, image->digest);
    g_clear_pointer(&cache->recent_names, g_strfreev);
}

const struct cached_image *image_cache_use(struct image_cache *cache, const char *digest)
{
    struct cached_image *image = g_hash_table_lookup(cache->images, digest);
    if (!image)
        return NULL;
    /* The folder's time tells the next agent of this use. An admin may have removed it. */
    g_autofree char *folder = g_build_filename(cache->folder, hash_of(digest), NULL);
    if (utimensat(AT_FDCWD, folder, NULL, 0) != 0 && errno == ENOENT) {
        forget(cache, image);
        return NULL;
    }
    image->used_at_ms = clock_wall_ms();
    if (g_hash_table_size(cache->names) > RECENT_NAMES_MAX)
        g_clear_pointer(&cache->recent_names, g_strfreev);
    return image;
}

/* Images hold setuid programs, which no other account may reach. */
char *image_cache_make_scratch(const struct image_cache *cache, struct error *error)
{
    g_autofree char *folder = g_build_filename(cache->scratch, "XXXXXX", NULL);
    if (g_mkdir_with_parents(cache->pins, 0700) == 0 && chmod(cache->folder, 0700) == 0 &&
        g_mkdir_with_parents(cache->scratch, 0700) == 0 && g_mkdtemp(folder))
        return g_steal_pointer(&folder);
    error_system(error, "cannot make a folder on the node's disk");
    return NULL;
}

bool image_cache_add(struct image_cache *cache, const char *digest, char *folder, struct error *error)
{
    g_autofree char *path = g_build_filename(cache->folder, hash_of(digest), NULL);
    struct cached_image *image = load_image(digest, folder);
    if (image && rename(folder, path) == 0) {
        g_hash_table_replace(cache->images, image->digest, image);
        g_clear_pointer(&cache->recent_names, g_strfreev);
        g_free(folder);
        return true;
    }
    if (image)
        error_system(error, "cannot keep it on the node's disk");
    else
        error_set(error, ERROR_SYSTEM, "its configuration is not valid JSON");
    g_clear_pointer(&image, free_image);
    image_cache_add_garbage(cache, folder);
    return false;
}

void image_cache_add_garbage(struct image_cache *cache, char *folder)
{
    g_ptr_array_add(cache->garbage, folder);
}

char *image_cache_take_garbage(struct image_cache *cache)
{
    return cache->garbage->len > 0 ? g_ptr_array_steal_index(cache->garbage, 0) : NULL;
}

/* Both bounds lie above the one at which the keeper cuts logs, since an image can be had again. */
enum image_room image_cache_room(const struct image_cache *cache)
{
    struct statvfs disk;
    if (statvfs(cache->folder, &disk) != 0 || disk.f_blocks == 0)
        return IMAGE_ROOM_AMPLE;
    int64_t size_bytes = (int64_t)(disk.f_blocks * disk.f_frsize),
            free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    if (free_bytes < MIN(CLAMP(size_bytes / 16, 10 * UNITS_MIB, 1280 * UNITS_MIB), size_bytes / 3) ||
        disk.f_favail < disk.f_files / 16)
        return IMAGE_ROOM_NONE;
    return free_bytes < size_bytes / 10 ? IMAGE_ROOM_LOW : IMAGE_ROOM_AMPLE;
}

bool image_cache_is_empty(const struct image_cache *cache)
{
    return g_hash_table_size(cache->images) == 0;
}

bool image_cache_drop_oldest(struct image_cache *cache, GHashTable *needed, int64_t rest_ms)
{
    struct cached_image *oldest = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, cache->images);
    for (void *pointer; g_hash_table_iter_next(&each, NULL, &pointer);) {
        struct cached_image *image = pointer;
        if (!g_hash_table_contains(needed, image->digest) && (!oldest || image->used_at_ms < oldest->used_at_ms))
            oldest = image;
    }
    if (!oldest || (rest_ms > 0 && clock_wall_ms() - oldest->used_at_ms < rest_ms))
        return false;
    log_info("the disk is filling, so the unused image %s is dropped", oldest->digest);
    g_autofree char *folder = g_build_filename(cache->folder, hash_of(oldest->digest), NULL);
    discard(cache, folder);
    forget(cache, oldest);
    return true;
}

void image_cache_set_name(struct image_cache *cache, const char *reference, const char *digest)
{
    if (g_strcmp0(g_hash_table_lookup(cache->names, reference), digest) == 0)
        return;
    if (digest)
        g_hash_table_insert(cache->names, g_strdup(reference), g_strdup(digest));
    else
        g_hash_table_remove(cache->names, reference);
    g_clear_pointer(&cache->recent_names, g_strfreev);
    save_names(cache);
}

static gboolean lacks_image(G_GNUC_UNUSED void *reference, void *digest, void *images)
{
    return !g_hash_table_contains(images, digest);
}

void image_cache_prune_names(struct image_cache *cache)
{
    g_hash_table_foreach_remove(cache->names, lacks_image, cache->images);
}

static const struct cached_image *image_named(const struct image_cache *cache, const char *reference)
{
    const char *digest = g_hash_table_lookup(cache->names, reference);
    return digest ? g_hash_table_lookup(cache->images, digest) : NULL;
}

const char *image_cache_find_name(const struct image_cache *cache, const char *reference)
{
    const struct cached_image *image = image_named(cache, reference);
    return image ? image->digest : NULL;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static int compare_newest_first(const void *one, const void *other, void *cache)
{
    int64_t first_ms = image_named(cache, *(char *const *)one)->used_at_ms;
    int64_t second_ms = image_named(cache, *(char *const *)other)->used_at_ms;
    return first_ms != second_ms ? (first_ms < second_ms) - (first_ms > second_ms) : compare_names(one, other);
}

const char *const *image_cache_recent_names(struct image_cache *cache)
{
    if (cache->recent_names)
        return (const char *const *)cache->recent_names;
    GPtrArray *names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    GHashTableIter each;
    g_hash_table_iter_init(&each, cache->names);
    for (void *reference; g_hash_table_iter_next(&each, &reference, NULL);)
        if (image_named(cache, reference))
            g_ptr_array_add(names, g_strdup(reference));
    g_ptr_array_sort_with_data(names, compare_newest_first, cache);
    g_ptr_array_set_size(names, (int)MIN(names->len, RECENT_NAMES_MAX));
    g_ptr_array_sort(names, compare_names);
    cache->recent_names = (char **)g_ptr_array_free(names, FALSE);
    return (const char *const *)cache->recent_names;
}

bool image_cache_pin(const struct image_cache *cache, const char *attempt, const char *digest, struct error *error)
{
    g_autofree char *path = g_build_filename(cache->pins, attempt, NULL);
    return symlink(digest, path) == 0 || error_system(error, "cannot note on the node's disk that its image is in use");
}

void image_cache_unpin(const struct image_cache *cache, const char *attempt)
{
    g_autofree char *path = g_build_filename(cache->pins, attempt, NULL);
    unlink(path);
}

GHashTable *image_cache_read_pins(const struct image_cache *cache)
{
    GHashTable *pins = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GDir) folder = g_dir_open(cache->pins, 0, NULL);
    for (const char *attempt; folder && (attempt = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(cache->pins, attempt, NULL), *digest = g_file_read_link(path, NULL);
        if (digest && image_is_digest(digest))
            g_hash_table_insert(pins, g_strdup(attempt), g_steal_pointer(&digest));
    }
    return pins;
}
