/* What went wrong with a call, in words that say what to do next. Each function returns false. */
#pragma once

#include "base/codec.h"
#include "base/error.h"

#include <curl/curl.h>

/* No whole answer came. `detail` is libcurl's own account, or empty. */
bool failure_of_transfer(const char *server, CURLcode code, const char *detail, struct error *error);
/* The server is not the one whose admin token the client has. */
bool failure_of_guard(const char *server, const char *token_dir, struct error *error);
/* An answer that is not a 2xx. */
bool failure_of_answer(const char *server, int status, struct bytes body, bool sent_token, struct error *error);
