#include "api/fields/notify.h"

#include "base/json/print.h"
#include "base/text.h"
#include "service/model/job/notify.h"

enum { ADDRESS_BYTES_MAX = 254 };

const struct json_field notify_fields[] = {
    {"hook", json_read_name, JSON_AT(struct notify_entry, hook), .detail = TEXT_NAME_MARKS, .required = true},
    {"on", json_read_choice, JSON_AT(struct notify_entry, on), .detail = NOTIFY_ON_NAMES},
    {"to", json_read_text, JSON_AT(struct notify_entry, to), .least = 1, .most = ADDRESS_BYTES_MAX},
    {NULL},
};

bool notify_read(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (!json_read_array(field, value, &value, error))
        return false;
    const char **next = *(const char ***)place = g_new0(const char *, NOTIFY_ITEMS *cJSON_GetArraySize(value) + 1);
    JSON_EACH(item, value) {
        struct notify_entry entry = {.on = NOTIFY_END, .to = ""};
        if (!json_read_fields(item, notify_fields, &entry, error))
            return json_blame(value, item, error);
        next[NOTIFY_ITEM_HOOK] = entry.hook;
        next[NOTIFY_ITEM_ON] = NOTIFY_ON_NAMES[entry.on];
        next[NOTIFY_ITEM_TO] = entry.to;
        next += NOTIFY_ITEMS;
    }
    return true;
}

void notify_print(GString *out, const char *const *entries)
{
    json_print_open(out, '[');
    for (const char *const *entry = entries; entry && *entry; entry += NOTIFY_ITEMS) {
        json_print_open(json_item(out), '{');
        json_print_text(json_key(out, "hook"), entry[NOTIFY_ITEM_HOOK]);
        json_print_text(json_key(out, "on"), entry[NOTIFY_ITEM_ON]);
        if (*entry[NOTIFY_ITEM_TO])
            json_print_text(json_key(out, "to"), entry[NOTIFY_ITEM_TO]);
        json_print_close(out, '}');
    }
    json_print_close(out, ']');
}
