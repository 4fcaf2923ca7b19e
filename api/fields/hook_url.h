/* A hook's URL, as libcurl will read it. The URL is often a secret itself, so no message repeats any part of it. */
#pragma once

#include "base/error.h"

/* As libcurl lists protocols. */
#define HOOK_URL_SCHEMES "http,https,smtp,smtps"

struct hook_url {
    bool is_mail;
    bool has_tls; /* from the start, rather than by STARTTLS */
    bool has_user, has_password;
    bool is_loopback;
};

bool hook_url_parse(const char *text, struct hook_url *url, struct error *error);
/* For one that has been parsed before. */
bool hook_url_is_mail(const char *text);
