/* The Space-Saving sketch (Metwally et al., 2005) without its inherited counts: a new request takes the slot of the
 * rarest one, so a stream of one-off sizes churns one slot and leaves the common ones alone. */
#include "service/model/job/histogram.h"

#include "service/model/core/changes.h"

enum { TAG_REQUEST = 1, TAG_TASKS };

/* Takes the caller's reference. */
static void occupy(struct model *model, struct request_histogram_entry *entry, struct request *request)
{
    if (entry->request && entry->request->histogram_slot == entry->slot)
        entry->request->histogram_slot = -1;
    request_release(model, entry->request);
    entry->request = request;
    request->histogram_slot = entry->slot;
}

static struct request_histogram_entry *rarest(struct request_histogram *histogram)
{
    struct request_histogram_entry *found = histogram->entries;
    for (struct request_histogram_entry *entry = found;
         entry < histogram->entries + REQUEST_HISTOGRAM_SLOTS && found->tasks > 0; entry++)
        if (entry->tasks < found->tasks)
            found = entry;
    return found;
}

void request_histogram_count(struct model *model, struct request *request, int64_t tasks)
{
    struct request_histogram_entry *entry =
        request->histogram_slot >= 0 ? &model->histogram->entries[request->histogram_slot] : rarest(model->histogram);
    if (entry->request != request) {
        occupy(model, entry, request_retain(request));
        entry->tasks = 0;
    }
    entry->tasks += tasks;
    model->histogram->counted += tasks;
    changes_note(model, RECORD_HISTOGRAM, entry, &entry->stored);
}

void request_histogram_count_in_copy(struct request_histogram *copy, struct request *request, int64_t tasks)
{
    struct request_histogram_entry *entry = copy->entries;
    while (entry < copy->entries + REQUEST_HISTOGRAM_SLOTS && entry->request != request)
        entry++;
    if (entry == copy->entries + REQUEST_HISTOGRAM_SLOTS) {
        entry = rarest(copy);
        *entry = (struct request_histogram_entry){.request = request};
    }
    entry->tasks += tasks;
    copy->counted += tasks;
}

static void write_key(GString *out, const void *object)
{
    g_string_append_printf(out, "%d", ((const struct request_histogram_entry *)object)->slot);
}

static void encode(GString *out, const void *object)
{
    const struct request_histogram_entry *entry = object;
    codec_put_bytes(out, TAG_REQUEST, entry->request->encoded->str, entry->request->encoded->len);
    codec_put_number(out, TAG_TASKS, entry->tasks);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct bytes encoded = {0};
    int64_t tasks = 0;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_REQUEST)
            encoded = field.bytes;
        else if (field.tag == TAG_TASKS)
            tasks = codec_number(&field, 0, INT64_C(1) << 52);
    }
    guint64 slot;
    if (field.damaged || !g_ascii_string_to_unsigned(key, 10, 0, REQUEST_HISTOGRAM_SLOTS - 1, &slot, NULL))
        return false;
    struct request *request = request_decode(model, encoded);
    if (!request)
        return false;

    struct request_histogram_entry *entry = &model->histogram->entries[slot];
    model->histogram->counted += entry->request == request ? MAX(tasks - entry->tasks, 0) : tasks;
    occupy(model, entry, request);
    entry->tasks = tasks;
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    for (int slot = 0; slot < REQUEST_HISTOGRAM_SLOTS; slot++)
        if (model->histogram->entries[slot].request)
            visit(context, &model->histogram->entries[slot]);
}

const struct record_type HISTOGRAM_RECORD = {"mix", write_key, encode, apply, NULL, each};
