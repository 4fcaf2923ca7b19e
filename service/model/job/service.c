#include "service/model/job/service.h"

#include <string.h>

#include "service/model/core/record_type.h"
#include "service/model/job/details.h"

enum {
    /* The settings have the tags below this, and from 16 on. */
    TAG_REVISION = 5,
    TAG_STABLE_REVISION,
    TAG_LAST_REVISION,
    TAG_EARLIER,
    TAG_ROLLBACK_CAUSE,
};
enum { TAG_NUMBER = 1, TAG_REQUEST, TAG_DETAILS };

const struct revision *revision_find(const struct service *service, uint32_t number)
{
    for (guint index = 0; service && index < service->earlier->len; index++)
        if (g_array_index(service->earlier, struct revision, index).number == number)
            return &g_array_index(service->earlier, struct revision, index);
    return NULL;
}

void revision_release(struct model *model, struct revision *revision)
{
    request_release(model, revision->request);
    packed_release(model, &revision->details);
}

static bool reviewed_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct service *first = CONTAINER_OF(one, struct service, by_review);
    const struct service *second = CONTAINER_OF(other, struct service, by_review);
    if (first->review_at_ms != second->review_at_ms)
        return first->review_at_ms < second->review_at_ms;
    return first->job->id.counter < second->job->id.counter;
}

void service_review_at(struct model *model, struct service *service, int64_t at_ms)
{
    service->review_at_ms = at_ms;
    heap_place(&model->rollouts, &service->by_review, reviewed_before);
}

void service_request_review(struct model *model, const struct job *job)
{
    if (job_service(job))
        service_review_at(model, job_service(job), model->now_ms);
}

void service_hasten_review(struct model *model, const struct job *job)
{
    struct service *service = job_service(job);
    if (service && heap_holds(&service->by_review) && service->review_at_ms > model->now_ms)
        service_review_at(model, service, model->now_ms);
}

void service_cancel_review(struct model *model, struct service *service)
{
    heap_remove(&model->rollouts, &service->by_review, reviewed_before);
}

static struct service *create(struct job *job, const struct service_settings *settings)
{
    struct service *service = g_new(struct service, 1);
    *service = (struct service){.job = job,
                                .settings = *settings,
                                .revision = 1,
                                .stable_revision = 1,
                                .last_revision = 1,
                                .earlier = g_array_new(FALSE, FALSE, sizeof(struct revision))};
    service->settings.batch = MAX(settings->batch, 1);
    return service;
}

void service_attach(struct job *job, const struct service_settings *settings)
{
    if (job_is_service(job))
        job_ensure_extras(job)->service = create(job, settings);
}

void service_free(struct model *model, struct service *service)
{
    if (!service)
        return;
    service_cancel_review(model, service);
    for (guint index = 0; index < service->earlier->len; index++)
        revision_release(model, &g_array_index(service->earlier, struct revision, index));
    g_array_unref(service->earlier);
    g_free(service->rollback_cause);
    g_free(service);
}

/* Two entries may share a name: a follower may apply a new service before the records that end the old one. */
struct name_entry {
    const char *user;
    char *name;
    uint64_t counter;
};

static gint compare_names(gconstpointer one, gconstpointer other)
{
    const struct name_entry *first = one, *second = other;
    int by_user = strcmp(first->user, second->user);
    return by_user ? by_user : g_strcmp0(first->name, second->name);
}

static gint compare_entries(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED)
{
    const struct name_entry *first = one, *second = other;
    int by_name = compare_names(first, second);
    return by_name ? by_name : (first->counter > second->counter) - (first->counter < second->counter);
}

static void free_entry(gpointer entry)
{
    g_free(((struct name_entry *)entry)->name);
    g_free(entry);
}

GTree *service_index_create(void)
{
    return g_tree_new_full(compare_entries, NULL, free_entry, NULL);
}

void service_index(struct model *model, struct job *job)
{
    struct name_entry entry = {job->account->user, (char *)job_given_name(job), job->id.counter};
    if (job->is_unfinished) {
        entry.name = g_strdup(entry.name);
        g_tree_insert(model->services, g_memdup2(&entry, sizeof entry), job);
    } else {
        g_tree_remove(model->services, &entry);
    }
}

struct job *service_find(const struct model *model, const char *user, const char *name)
{
    struct name_entry wanted = {user, (char *)name, 0};
    GTreeNode *found = g_tree_lower_bound(model->services, &wanted);
    return found && compare_names(g_tree_node_key(found), &wanted) == 0 ? g_tree_node_value(found) : NULL;
}

void service_encode(GString *out, unsigned tag, const struct job *job)
{
    const struct service *service = job_service(job);
    if (!service)
        return;
    size_t begun = codec_begin(out, tag);
    fields_encode(&JOB_FIELDS, JOB_SERVICE_SETTINGS, out, &service->settings);
    codec_put_number(out, TAG_REVISION, service->revision);
    codec_put_number(out, TAG_STABLE_REVISION, service->stable_revision);
    codec_put_number(out, TAG_LAST_REVISION, service->last_revision);
    codec_put_text(out, TAG_ROLLBACK_CAUSE, service->rollback_cause);
    for (guint index = 0; index < service->earlier->len; index++) {
        const struct revision *revision = &g_array_index(service->earlier, struct revision, index);
        size_t revision_begun = codec_begin(out, TAG_EARLIER);
        codec_put_number(out, TAG_NUMBER, revision->number);
        codec_put_bytes(out, TAG_REQUEST, revision->request->encoded->str, revision->request->encoded->len);
        packed_encode(out, TAG_DETAILS, &revision->details);
        codec_end(out, revision_begun);
    }
    codec_end(out, begun);
}

static uint32_t take_revision(struct codec_reader *field)
{
    return (uint32_t)codec_number(field, 1, UINT32_MAX);
}

static void take_earlier(struct model *model, struct codec_reader *outer, struct service *service)
{
    struct revision revision = {0};
    struct bytes request = {0}, details = {0};
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_NUMBER)
            revision.number = take_revision(&field);
        else if (field.tag == TAG_REQUEST)
            request = field.bytes;
        else if (field.tag == TAG_DETAILS)
            details = field.bytes;
    }
    if (!field.damaged && job_details_are_sound(details))
        revision.request = request_decode(model, request);
    if (revision.request && packed_decode(model, service->job->account->quota, details, &revision.details)) {
        g_array_append_val(service->earlier, revision);
    } else {
        request_release(model, revision.request);
        outer->damaged = true;
    }
}

static bool decode(struct model *model, struct bytes encoded, struct service *service)
{
    struct codec_reader field = codec_read(encoded);
    while (codec_next(&field)) {
        if (field.tag == TAG_REVISION)
            service->revision = take_revision(&field);
        else if (field.tag == TAG_STABLE_REVISION)
            service->stable_revision = take_revision(&field);
        else if (field.tag == TAG_LAST_REVISION)
            service->last_revision = take_revision(&field);
        else if (field.tag == TAG_ROLLBACK_CAUSE)
            record_text(&field, &service->rollback_cause);
        else if (field.tag == TAG_EARLIER)
            take_earlier(model, &field, service);
        else
            fields_take(&JOB_FIELDS, JOB_SERVICE_SETTINGS, &field, &service->settings);
    }
    return !field.damaged &&
           (service->stable_revision == service->revision || revision_find(service, service->stable_revision));
}

bool service_apply(struct model *model, struct job *job, struct bytes encoded)
{
    if (!job_is_service(job))
        return true;
    struct service_settings settings = service_settings_default();
    struct service *read = create(job, &settings);
    bool is_sound = decode(model, encoded, read);
    service_free(model, job_service(job));
    job_ensure_extras(job)->service = read;
    service_request_review(model, job);
    return is_sound;
}
