#include "api/fields/address.h"

#include <string.h>

#include "api/fields/hook_url.h"
#include "base/text.h"

enum { LOCAL_PART_BYTES_MAX = 64 };

/* Words of letters, digits and marks, with single dots between. */
static bool is_dotted(const char *text, const char *marks)
{
    return text_is_name(text, marks) && text[0] != '.' && !g_str_has_suffix(text, ".") && !strstr(text, "..");
}

bool address_is_domain(const char *text)
{
    return is_dotted(text, ".-");
}

bool address_is_plain(const char *text)
{
    const char *at = strchr(text, '@');
    if (!at || at - text > LOCAL_PART_BYTES_MAX || text[0] == '-')
        return false;
    g_autofree char *local_part = g_strndup(text, (size_t)(at - text));
    return is_dotted(local_part, "._+-'") && address_is_domain(at + 1);
}

bool address_allows_domain(const struct hook_settings *settings, const char *domain)
{
    for (const char **allowed = settings->domains; allowed && *allowed; allowed++)
        if (g_ascii_strcasecmp(*allowed, domain) == 0)
            return true;
    return false;
}

static char *address_of_user(const struct hook_settings *settings, const char *user)
{
    if (strchr(user, '@'))
        return g_strdup(user);
    return settings->default_domain ? g_strconcat(user, "@", settings->default_domain, NULL) : NULL;
}

char *address_of_recipient(const struct hook_settings *settings, const char *user, const char *to, struct error *error)
{
    g_autofree char *address = to ? g_strdup(to) : address_of_user(settings, user);
    if (!address)
        error_invalid(error, "to", "this hook sends mail, and knows no address for %s; say whom it is to", user);
    else if (!address_is_plain(address))
        error_invalid(error, "to", "\"%s\" is not one plain address, such as ada@example.org", address);
    else if (!address_allows_domain(settings, strchr(address, '@') + 1))
        error_invalid(error, "to", "this hook may not send mail to %s; an admin can add that to its domains",
                      strchr(address, '@') + 1);
    else
        return g_steal_pointer(&address);
    return NULL;
}

bool address_check_for_hook(const struct hook *hook, const char *user, const char *to, struct error *error)
{
    if (!hook_url_is_mail(hook->settings.url))
        return !to || error_invalid(error, "to", "the hook %s sends no mail; leave \"to\" out", hook->name);
    g_autofree char *address = address_of_recipient(&hook->settings, user, to, error);
    return address != NULL;
}
