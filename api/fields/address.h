/* Mail addresses, and to whom a hook may send.
 *
 * Only the plainest form is taken: one NAME@DOMAIN in ASCII. Such an address is safe in a header and in an SMTP
 * command, and has none of the forms (% ! and quotes) by which a mail server would pass it on to another domain. */
#pragma once

#include "base/error.h"
#include "service/model/notice/hook.h"

bool address_is_domain(const char *text);
bool address_is_plain(const char *text);
/* Whether the settings allow mail to that domain. Case makes no difference, and a subdomain is another domain. */
bool address_allows_domain(const struct hook_settings *settings, const char *domain);

/* Where a mail hook sends for that user: to `to`, or with NULL to the user's own address. NULL, with an error that
 * shows nothing of the settings, if there is none that they allow. Free it. */
char *address_of_recipient(const struct hook_settings *settings, const char *user, const char *to, struct error *error);
/* Whether a notice with that `to`, which may be NULL, could be sent through the hook. The error's field is "to". */
bool address_check_for_hook(const struct hook *hook, const char *user, const char *to, struct error *error);
