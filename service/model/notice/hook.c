#include "service/model/notice/hook.h"

#include <assert.h>

#include "service/model/core/changes.h"
#include "service/model/core/texts.h"

enum {
    TAG_URL = 1,
    TAG_SECRET,
    TAG_CA_FILE,
    TAG_FROM,
    TAG_DOMAIN,
    TAG_DEFAULT_DOMAIN,
    TAG_DELIVERED,
    TAG_DROPPED,
    TAG_DELIVERED_AT,
    TAG_FAILED_AT,
    TAG_FAILURE,
};

struct hook_settings hook_settings_copy(const struct hook_settings *settings)
{
    return (struct hook_settings){.url = g_strdup(settings->url),
                                  .secret = g_strdup(settings->secret),
                                  .ca_file = g_strdup(settings->ca_file),
                                  .from = g_strdup(settings->from),
                                  .domains = (const char **)g_strdupv((char **)settings->domains),
                                  .default_domain = g_strdup(settings->default_domain)};
}

void hook_settings_release(struct hook_settings *settings)
{
    const char *texts[] = {settings->url, settings->secret, settings->ca_file, settings->from,
                           settings->default_domain};
    for (size_t index = 0; index < G_N_ELEMENTS(texts); index++)
        g_free((char *)texts[index]);
    g_strfreev((char **)settings->domains);
    *settings = (struct hook_settings){0};
}

static void hook_free(gpointer pointer)
{
    struct hook *hook = pointer;
    hook_settings_release(&hook->settings);
    heap_release(&hook->by_age);
    heap_release(&hook->by_due);
    g_hash_table_unref(hook->lines);
    g_free(hook->history.failure);
    g_free(hook->name);
    g_free(hook);
}

GTree *hook_tree_create(void)
{
    return texts_tree_create(NULL, hook_free);
}

struct hook *hook_find(const struct model *model, const char *name)
{
    struct hook *hook = g_tree_lookup(model->hooks, name);
    return hook && !hook_is_deleted(hook) ? hook : NULL;
}

struct hook *hook_intern(struct model *model, const char *name)
{
    struct hook *hook = g_tree_lookup(model->hooks, name);
    if (!hook) {
        hook = g_new0(struct hook, 1);
        hook->name = g_strdup(name);
        hook->lines = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
        g_tree_insert(model->hooks, hook->name, hook);
    }
    return hook;
}

void hook_collect(struct model *model, struct hook *hook)
{
    if (hook_is_deleted(hook) && hook->by_age.count == 0)
        g_tree_remove(model->hooks, hook->name);
}

void hook_changed(struct model *model, struct hook *hook)
{
    assert(!hook_is_deleted(hook));
    changes_note(model, RECORD_HOOK, hook, &hook->stored);
}

/* `settings` may point into the hook's own. */
static struct hook *keep(struct model *model, const char *name, const struct hook_settings *settings)
{
    struct hook *hook = hook_intern(model, name);
    struct hook_settings old = hook->settings;
    hook->settings = hook_settings_copy(settings);
    hook_settings_release(&old);
    return hook;
}

struct hook *hook_put(struct model *model, const char *name, const struct hook_settings *settings)
{
    struct hook *hook = keep(model, name, settings);
    hook->failures = 0;
    hook->paused_until_ms = 0;
    hook_changed(model, hook);
    return hook;
}

static void erase(struct model *model, const char *key)
{
    struct hook *hook = hook_find(model, key);
    if (!hook)
        return;
    hook_settings_release(&hook->settings);
    g_free(hook->history.failure);
    hook->history = (struct hook_history){0};
    hook_collect(model, hook);
}

void hook_delete(struct model *model, struct hook *hook)
{
    changes_note_deletion(model, RECORD_HOOK, hook, &hook->stored);
    erase(model, hook->name);
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct hook *)object)->name);
}

static void encode(GString *out, const void *object)
{
    const struct hook *hook = object;
    codec_put_text(out, TAG_URL, hook->settings.url);
    codec_put_text(out, TAG_SECRET, hook->settings.secret);
    codec_put_text(out, TAG_CA_FILE, hook->settings.ca_file);
    codec_put_text(out, TAG_FROM, hook->settings.from);
    texts_encode(out, TAG_DOMAIN, hook->settings.domains);
    codec_put_text(out, TAG_DEFAULT_DOMAIN, hook->settings.default_domain);
    codec_put_unless(out, TAG_DELIVERED, hook->history.delivered, 0);
    codec_put_unless(out, TAG_DROPPED, hook->history.dropped, 0);
    codec_put_unless(out, TAG_DELIVERED_AT, hook->history.delivered_at_ms, 0);
    codec_put_unless(out, TAG_FAILED_AT, hook->history.failed_at_ms, 0);
    codec_put_text(out, TAG_FAILURE, hook->history.failure);
}

static void take_setting(struct codec_reader *field, struct hook_settings *settings)
{
    if (field->tag == TAG_URL)
        settings->url = codec_text(field);
    else if (field->tag == TAG_SECRET)
        settings->secret = codec_text(field);
    else if (field->tag == TAG_CA_FILE)
        settings->ca_file = codec_text(field);
    else if (field->tag == TAG_FROM)
        settings->from = codec_text(field);
    else if (field->tag == TAG_DEFAULT_DOMAIN)
        settings->default_domain = codec_text(field);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct hook_settings settings = {0};
    struct hook_history history = {0};
    const char *failure = NULL;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_DELIVERED)
            history.delivered = codec_number(&field, 0, INT64_MAX / 2);
        else if (field.tag == TAG_DROPPED)
            history.dropped = codec_number(&field, 0, INT64_MAX / 2);
        else if (field.tag == TAG_DELIVERED_AT)
            history.delivered_at_ms = record_time(&field);
        else if (field.tag == TAG_FAILED_AT)
            history.failed_at_ms = record_time(&field);
        else if (field.tag == TAG_FAILURE)
            failure = codec_text(&field);
        else
            take_setting(&field, &settings);
    }
    g_autofree const char **domains = texts_decode(value, TAG_DOMAIN, &field.damaged);
    settings.domains = domains;
    if (field.damaged || !settings.url)
        return false;
    struct hook *hook = keep(model, key, &settings);
    g_free(hook->history.failure);
    hook->history = history;
    hook->history.failure = g_strdup(failure);
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    for (GTreeNode *entry = g_tree_node_first(model->hooks); entry; entry = g_tree_node_next(entry))
        if (!hook_is_deleted(g_tree_node_value(entry)))
            visit(context, g_tree_node_value(entry));
}

const struct record_type HOOK_RECORD = {"hooks", write_key, encode, apply, erase, each};
