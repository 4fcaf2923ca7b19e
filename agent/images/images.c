#include "agent/images/images.h"

#include "agent/images/job_digests.h"
#include "agent/images/operation.h"
#include "agent/images/settings.h"
#include "base/list.h"
#include "base/log.h"
#include "base/text.h"

#include <assert.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    /* Of one kind at a time. */
    OPERATIONS_MAX = 8,
    DISK_PERIOD_MS = 2000,
    DISK_PERIOD_WHILE_PULLING_MS = 200,
    /* An image this fresh stays while there is any room, or a sweep would pull it again for each task. */
    REST_BEFORE_DROP_MS = 600000,
};

struct image_claim {
    struct list link; /* in `unsettled` */
    uint64_t number;  /* rises with each */
    char *attempt;
    char *job_key;
    struct image_reference reference;
    char digest[IMAGE_DIGEST_SIZE]; /* empty while it is resolving */
    char *failure;
};

struct images {
    char *obstacle;
    struct registry_access access;
    struct image_cache *cache;
    GHashTable *claims; /* by attempt */
    struct list unsettled;
    uint64_t last_claim;
    struct job_digests *job_digests;
    GPtrArray *operations;
    int done_fd;
    bool must_review; /* the unsettled claims have changed */
    int64_t disk_due_ms;
};

static void free_claim(void *pointer)
{
    struct image_claim *claim = pointer;
    list_remove(&claim->link);
    g_free(claim->attempt);
    g_free(claim->job_key);
    g_free(claim->failure);
    g_free(claim);
}

static struct image_claim *add_claim(struct images *images, const char *attempt)
{
    assert(!g_hash_table_contains(images->claims, attempt));
    struct image_claim *claim = g_new(struct image_claim, 1);
    *claim = (struct image_claim){.number = ++images->last_claim, .attempt = g_strdup(attempt)};
    g_hash_table_insert(images->claims, claim->attempt, claim);
    return claim;
}

static void adopt_pins(struct images *images)
{
    g_autoptr(GHashTable) pins = image_cache_read_pins(images->cache);
    GHashTableIter each;
    g_hash_table_iter_init(&each, pins);
    for (void *attempt, *digest; g_hash_table_iter_next(&each, &attempt, &digest);)
        g_strlcpy(add_claim(images, attempt)->digest, digest, IMAGE_DIGEST_SIZE);
}

static char *find_obstacle(void)
{
    if (geteuid() != 0)
        return g_strdup("its agent is not root");
    const char *tool = registry_find_missing_tool();
    return tool ? g_strdup_printf("%s is not installed", tool) : NULL;
}

struct images *images_new(const struct agent_config *config, const char *data_dir, struct error *error)
{
    struct images *images = g_new(struct images, 1);
    *images = (struct images){
        .obstacle = find_obstacle(),
        .cache = image_cache_open(data_dir),
        .claims = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_claim),
        .job_digests = job_digests_new(),
        .operations = g_ptr_array_new_with_free_func(image_operation_free),
        .done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    list_init(&images->unsettled);
    if ((images->done_fd >= 0 || error_system(error, "cannot prepare to pull images")) &&
        registry_access_init(&images->access, config->registry_auth, config->insecure_registries, error))
        adopt_pins(images);
    else
        g_clear_pointer(&images, images_free);
    return images;
}

void images_free(struct images *images)
{
    if (!images)
        return;
    g_ptr_array_unref(images->operations);
    if (images->done_fd >= 0)
        close(images->done_fd);
    job_digests_free(images->job_digests);
    g_hash_table_unref(images->claims);
    image_cache_close(images->cache);
    registry_access_clear(&images->access);
    g_free(images->obstacle);
    g_free(images);
}

const char *images_obstacle(const struct images *images)
{
    return images->obstacle;
}

const char *const *images_recent(struct images *images)
{
    return image_cache_recent_names(images->cache);
}

int images_fd(const struct images *images)
{
    return images->done_fd;
}

/* Gives a resolving claim its job's digest if there is one, and otherwise `digest`, which may be NULL. */
static void resolve(struct images *images, struct image_claim *claim, const char *digest)
{
    const char *known = job_digests_find(images->job_digests, claim->job_key);
    if (!known && !digest)
        return;
    g_strlcpy(claim->digest, known ? known : digest, sizeof claim->digest);
    job_digests_put(images->job_digests, claim->job_key, claim->digest);
}

static void fail(struct image_claim *claim, const struct error *error)
{
    const char *cause = error->kind == ERROR_NOT_FOUND      ? "the registry does not have it: "
                        : error->kind == ERROR_UNAUTHORIZED ? "the registry refuses the node (see --registry-auth): "
                        : error->kind == ERROR_TOO_LARGE    ? "the node's disk has no room for it: "
                                                            : "";
    claim->failure = g_strdup_printf("cannot pull the image %s: %s%s", claim->reference.full, cause, error->message);
    list_remove(&claim->link);
}

/* A pull serves any claim of its digest, but its failure says nothing of another repository. */
static bool waits_for(const struct image_claim *claim, const struct image_operation *operation)
{
    if (*claim->digest)
        return operation->kind == IMAGE_PULL && g_str_equal(claim->digest, operation->digest);
    return operation->kind == IMAGE_RESOLVE && g_str_equal(claim->reference.full, operation->request.reference.full);
}

static bool has_same_repository(const struct image_reference *one, const struct image_reference *other)
{
    return one->repository_length == other->repository_length &&
           strncmp(one->full, other->full, one->repository_length) == 0;
}

static void fail_claims_of_pull(struct images *images, const struct image_operation *pull, const struct error *error)
{
    log_warn("cannot pull the image %s: %s", pull->request.reference.full, error->message);
    LIST_EACH(struct image_claim, claim, &images->unsettled, link)
        if (waits_for(claim, pull) && has_same_repository(&claim->reference, &pull->request.reference))
            fail(claim, error);
    images->must_review = true;
}

static void take_resolution(struct images *images, const struct image_operation *operation)
{
    const char *reference = operation->request.reference.full;
    const char *digest = operation->has_succeeded ? operation->digest : NULL;
    bool is_down = !digest && operation->error.kind != ERROR_NOT_FOUND && operation->error.kind != ERROR_UNAUTHORIZED;
    if (is_down && (digest = image_cache_find_name(images->cache, reference)))
        log_warn("cannot resolve %s, so the image that the node has is used: %s", reference, operation->error.message);
    else if (digest || operation->error.kind == ERROR_NOT_FOUND)
        image_cache_set_name(images->cache, reference, digest);
    LIST_EACH(struct image_claim, claim, &images->unsettled, link) {
        if (!waits_for(claim, operation) || (claim->number > operation->last_claim && !is_down))
            continue;
        if (digest)
            resolve(images, claim, digest);
        else
            fail(claim, &operation->error);
    }
}

static bool drop_oldest(struct images *images, int64_t rest_ms)
{
    g_autoptr(GHashTable) needed = g_hash_table_new(text_hash, g_str_equal);
    GHashTableIter each;
    g_hash_table_iter_init(&each, images->claims);
    for (void *pointer; g_hash_table_iter_next(&each, NULL, &pointer);) {
        const struct image_claim *claim = pointer;
        const char *likely = image_cache_find_name(images->cache, claim->reference.full);
        g_hash_table_add(needed, (char *)(*claim->digest || !likely ? claim->digest : likely));
    }
    if (!image_cache_drop_oldest(images->cache, needed, rest_ms))
        return false;
    for (unsigned i = 0; i < images->operations->len; i++)
        ((struct image_operation *)images->operations->pdata[i])->has_more_room = true;
    return true;
}

/* One that found the disk full is tried again for as long as there is an image to drop. */
static void take_pull(struct images *images, struct image_operation *pull)
{
    char *folder = g_steal_pointer(&pull->folder);
    if (!pull->has_succeeded)
        image_cache_add_garbage(images->cache, folder);
    if (pull->has_succeeded && image_cache_add(images->cache, pull->digest, folder, &pull->error))
        log_info("the image %s has been pulled, as %s", pull->request.reference.full, pull->digest);
    else if (!pull->is_cancelled &&
             !(pull->error.kind == ERROR_TOO_LARGE && (pull->has_more_room || drop_oldest(images, 0))))
        fail_claims_of_pull(images, pull, &pull->error);
}

static void take_finished(struct images *images)
{
    eventfd_t ignored;
    if (images->operations->len == 0 || eventfd_read(images->done_fd, &ignored) != 0)
        return;
    for (unsigned i = images->operations->len; i-- > 0;) {
        struct image_operation *operation = images->operations->pdata[i];
        if (!operation->is_done)
            continue;
        if (operation->kind == IMAGE_PULL)
            take_pull(images, operation);
        else if (operation->kind == IMAGE_RESOLVE && !operation->is_cancelled)
            take_resolution(images, operation);
        else if (operation->kind == IMAGE_REMOVE && !operation->has_succeeded)
            log_warn("cannot remove %s: %s", operation->folder, operation->error.message);
        if (operation->kind != IMAGE_RESOLVE)
            images->disk_due_ms = 0;
        g_ptr_array_remove_index(images->operations, i);
    }
    if (list_is_empty(&images->unsettled))
        image_cache_prune_names(images->cache);
    images->must_review = true;
}

static unsigned count_operations(const struct images *images, enum image_operation_kind kind)
{
    unsigned count = 0;
    for (unsigned i = 0; i < images->operations->len; i++)
        count += ((const struct image_operation *)images->operations->pdata[i])->kind == kind;
    return count;
}

static void start(struct images *images, struct image_operation *wanted)
{
    wanted->request.access = &images->access;
    wanted->done_fd = images->done_fd;
    wanted->last_claim = images->last_claim;
    wanted->is_wanted = true;
    g_ptr_array_add(images->operations, image_operation_start(wanted));
}

static void start_resolving(struct images *images, const struct image_claim *claim)
{
    bool has_fallback = image_cache_find_name(images->cache, claim->reference.full) != NULL;
    if (count_operations(images, IMAGE_RESOLVE) < OPERATIONS_MAX)
        start(images,
              &(struct image_operation){IMAGE_RESOLVE, {.reference = claim->reference, .is_hurried = has_fallback}});
}

/* It waits for a removal, whose room it may need. */
static void start_pulling(struct images *images, struct image_claim *claim)
{
    if (count_operations(images, IMAGE_PULL) == OPERATIONS_MAX || count_operations(images, IMAGE_REMOVE) > 0)
        return;
    struct image_operation pull = {IMAGE_PULL, {.reference = claim->reference}};
    if (!(pull.folder = image_cache_make_scratch(images->cache, &pull.error))) {
        fail(claim, &pull.error);
        return;
    }
    log_info("pulling the image %s", claim->reference.full);
    g_strlcpy(pull.digest, claim->digest, sizeof pull.digest);
    start(images, &pull);
    images->disk_due_ms = 0;
}

static void advance_claim(struct images *images, struct image_claim *claim)
{
    if (!*claim->digest)
        resolve(images, claim, NULL);
    if (*claim->digest && image_cache_use(images->cache, claim->digest)) {
        list_remove(&claim->link);
        return;
    }
    for (unsigned i = 0; i < images->operations->len; i++) {
        struct image_operation *operation = images->operations->pdata[i];
        if (waits_for(claim, operation)) {
            operation->is_wanted = true;
            return;
        }
    }
    if (*claim->digest)
        start_pulling(images, claim);
    else
        start_resolving(images, claim);
}

static void review_claims(struct images *images)
{
    for (unsigned i = 0; i < images->operations->len; i++)
        ((struct image_operation *)images->operations->pdata[i])->is_wanted = false;
    LIST_EACH(struct image_claim, claim, &images->unsettled, link)
        advance_claim(images, claim);
    for (unsigned i = 0; i < images->operations->len; i++) {
        struct image_operation *operation = images->operations->pdata[i];
        if (!operation->is_wanted && operation->kind != IMAGE_REMOVE)
            image_operation_cancel(operation);
    }
    images->must_review = false;
}

/* The last of the room is for the tasks that run, and for the keeper's journal. */
static void give_up_pulls(struct images *images)
{
    struct error error;
    error_set(&error, ERROR_TOO_LARGE, "it has no unused image left to drop");
    for (unsigned i = 0; i < images->operations->len; i++) {
        struct image_operation *operation = images->operations->pdata[i];
        if (operation->kind == IMAGE_PULL && !operation->is_cancelled) {
            fail_claims_of_pull(images, operation, &error);
            image_operation_cancel(operation);
        }
    }
}

/* Removes one folder at a time, and then looks at the disk again. */
static void tend_disk(struct images *images)
{
    if (count_operations(images, IMAGE_REMOVE) > 0)
        return;
    char *garbage = image_cache_take_garbage(images->cache);
    enum image_room room = garbage ? IMAGE_ROOM_AMPLE : image_cache_room(images->cache);
    if (room != IMAGE_ROOM_AMPLE && drop_oldest(images, room == IMAGE_ROOM_LOW ? REST_BEFORE_DROP_MS : 0))
        garbage = image_cache_take_garbage(images->cache);
    if (garbage)
        start(images, &(struct image_operation){IMAGE_REMOVE, .folder = garbage});
    else if (room == IMAGE_ROOM_NONE)
        give_up_pulls(images);
}

int64_t images_advance(struct images *images, int64_t now_ms)
{
    take_finished(images);
    bool looks_at_disk = images->disk_due_ms <= now_ms;
    if (looks_at_disk) {
        tend_disk(images);
        images->disk_due_ms = image_cache_is_empty(images->cache) ? INT64_MAX : now_ms + DISK_PERIOD_MS;
    }
    if (images->must_review)
        review_claims(images);
    if (count_operations(images, IMAGE_PULL) > 0)
        images->disk_due_ms = MIN(images->disk_due_ms, now_ms + DISK_PERIOD_WHILE_PULLING_MS);
    return images->disk_due_ms;
}

struct image_claim *images_claim(struct images *images, const struct task_spec *spec)
{
    struct image_claim *claim = add_claim(images, spec->attempt);
    struct error error;
    if (!image_reference_parse(spec->image, &claim->reference, &error)) {
        claim->failure = g_strdup(error.message);
        return claim;
    }
    const char *digest = image_reference_digest(&claim->reference);
    if (digest) {
        g_strlcpy(claim->digest, digest, sizeof claim->digest);
        image_cache_set_name(images->cache, claim->reference.full, digest);
    }
    claim->job_key = g_strconcat(claim->reference.full, " ", spec->job, NULL);
    list_append(&images->unsettled, &claim->link);
    images->must_review = true;
    return claim;
}

void images_assign(struct images *images, const struct image_claim *claim, struct task_spec *spec)
{
    assert(image_claim_is_settled(claim));
    struct error error;
    const struct cached_image *image = claim->failure ? NULL : image_cache_use(images->cache, claim->digest);
    if (claim->failure)
        error_invalid(&error, NULL, "%s", claim->failure);
    else if (!image)
        error_set(&error, ERROR_SYSTEM, "its image was removed from the node's disk");
    else if (image_settings_apply(image, spec, &error) &&
             image_cache_pin(images->cache, claim->attempt, claim->digest, &error))
        return;
    spec->refusal = g_strdup(error.message);
    spec->is_jobs_fault = error.kind == ERROR_INVALID;
}

void images_release(struct images *images, struct image_claim *claim)
{
    images->must_review |= !image_claim_is_settled(claim);
    if (*claim->digest)
        image_cache_use(images->cache, claim->digest);
    image_cache_unpin(images->cache, claim->attempt);
    g_hash_table_remove(images->claims, claim->attempt);
}

struct image_claim *images_find_claim(const struct images *images, const char *attempt)
{
    return g_hash_table_lookup(images->claims, attempt);
}

void images_sweep(struct images *images, GHashTable *kept)
{
    g_autoptr(GList) claims = g_hash_table_get_values(images->claims);
    for (const GList *item = claims; item; item = item->next) {
        struct image_claim *claim = item->data;
        if (!g_hash_table_contains(kept, claim->attempt))
            images_release(images, claim);
    }
}

bool image_claim_is_settled(const struct image_claim *claim)
{
    return !list_is_linked(&claim->link);
}

const char *image_claim_digest(const struct image_claim *claim)
{
    return *claim->digest ? claim->digest : NULL;
}
