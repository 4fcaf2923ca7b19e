#include "api/routes/jobs/notify.h"

#include "api/fields/address.h"

static bool check_entry(const struct model *model, const char *user, const char *const *entry, struct error *error)
{
    const struct hook *hook = hook_find(model, entry[NOTIFY_ITEM_HOOK]);
    if (!hook)
        return error_invalid(error, "hook", "there is no hook \"%s\"; `berth hooks` lists those that admins have set",
                             entry[NOTIFY_ITEM_HOOK]);
    return address_check_for_hook(hook, user, *entry[NOTIFY_ITEM_TO] ? entry[NOTIFY_ITEM_TO] : NULL, error);
}

bool job_notify_check(const struct model *model, const struct job_spec *spec, struct error *error)
{
    const char *const *entries = spec->details.notify;
    for (size_t index = 0; entries && entries[index * NOTIFY_ITEMS]; index++)
        if (!check_entry(model, spec->user, entries + index * NOTIFY_ITEMS, error))
            return error_within(error, "notify[%zu]", index);
    return true;
}
