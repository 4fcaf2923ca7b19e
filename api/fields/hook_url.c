#include "api/fields/hook_url.h"

#include <curl/curl.h>

#include "base/client/servers.h"
#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

/* NULL if the URL has none. */
static char *part_of(CURLU *parsed, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(parsed, which, &part, 0);
    char *copy = g_strdup(part);
    curl_free(part);
    return copy;
}

bool hook_url_is_mail(const char *text)
{
    return g_ascii_strncasecmp(text, "smtp", sizeof "smtp" - 1) == 0;
}

bool hook_url_parse(const char *text, struct hook_url *url, struct error *error)
{
    g_auto(GStrv) schemes = g_strsplit(HOOK_URL_SCHEMES, ",", -1);
    g_autoptr(CURLU) parsed = curl_url();
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    g_autofree char *scheme = part_of(parsed, CURLUPART_SCHEME), *host = part_of(parsed, CURLUPART_HOST);
    if (code != CURLUE_OK && code != CURLUE_BAD_SCHEME)
        return error_invalid(error, NULL, "this is not a URL: %s", curl_url_strerror(code));
    if (!scheme || !host || text_index(scheme, (const char *const *)schemes) < 0)
        return error_invalid(error, NULL, "a hook's URL starts with https://, http://, smtps:// or smtp://");

    g_autofree char *user = part_of(parsed, CURLUPART_USER), *password = part_of(parsed, CURLUPART_PASSWORD);
    *url = (struct hook_url){.is_mail = hook_url_is_mail(text),
                             .has_tls = g_str_has_suffix(scheme, "s"),
                             .has_user = user != NULL,
                             .has_password = password != NULL,
                             .is_loopback = servers_is_loopback(g_strstrip(g_strdelimit(host, "[]", ' ')))};
    return true;
}
