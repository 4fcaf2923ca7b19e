#include "base/client/failure.h"

#include "base/client/codes.h"

#include <cjson/cJSON.h>
#include <string.h>

bool failure_of_transfer(const char *server, CURLcode code, const char *detail, struct error *error)
{
    const char *cause = *detail ? detail : curl_easy_strerror(code);
    switch (code) {
    case CURLE_COULDNT_CONNECT:
        return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_UNREACHABLE,
                              "no server answers at %s: start one with `berth dev` or `berth server`, or name yours "
                              "with --server or BERTH_SERVER",
                              server);
    case CURLE_COULDNT_RESOLVE_HOST:
        return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_UNREACHABLE,
                              "the host of %s is unknown: check --server or BERTH_SERVER", server);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_UNTRUSTED,
                              "the certificate of %s is not trusted (%s): give the PEM file of its authority with "
                              "--ca-cert or BERTH_CA_CERT, and use a host name that it lists",
                              server, cause);
    case CURLE_SSL_CONNECT_ERROR:
        return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_UNREACHABLE,
                              "cannot speak TLS with %s (%s): if it runs without --tls-cert, use http://", server,
                              cause);
    default:
        break;
    }
    bool may_want_tls = g_str_has_prefix(server, "http://") &&
                        (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_UNSUPPORTED_PROTOCOL);
    return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_BROKEN, "no whole answer came from %s (%s)%s", server, cause,
                          may_want_tls ? ": it may have stopped, or it may want https://" : "");
}

bool failure_of_guard(const char *server, const char *token_dir, struct error *error)
{
    return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_UNREACHABLE,
                          "no server answers at %s that owns the admin token in %s: start it with `berth dev` or "
                          "`berth server`, or name yours with --server and give its token with BERTH_TOKEN",
                          server, token_dir);
}

static const char *text_of(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, name));
}

static void explain(const char *server, int status, const cJSON *details, bool sent_token, struct error *error)
{
    const char *code = text_of(details, "code"), *message = text_of(details, "message");
    const char *field = text_of(details, "field");
    if (!code || !message) {
        bool is_from_gateway = status == 502 || status == 503 || status == 504;
        error_set_code(error, ERROR_UNAVAILABLE, is_from_gateway ? CLIENT_BROKEN : CLIENT_UNREACHABLE,
                       "%s answered with status %d, and not as Berth does: check --server or BERTH_SERVER, and any "
                       "proxy on the way",
                       server, status);
    } else if (status == ERROR_UNAUTHORIZED && !sent_token) {
        error_set(
            error, ERROR_UNAUTHORIZED,
            "%s needs a token: give yours with BERTH_TOKEN or --token-file (an admin makes one with `berth token`)",
            server);
    } else if (status == ERROR_UNAUTHORIZED) {
        error_set(error, ERROR_UNAUTHORIZED,
                  "%s does not accept this token (see BERTH_TOKEN, --token and --token-file): %s", server, message);
    } else {
        error_set_code(error, (enum error_kind)status, g_intern_string(code), "%s", message);
        if (field)
            error_within(error, "%s", field);
    }
}

bool failure_of_answer(const char *server, int status, struct bytes body, bool sent_token, struct error *error)
{
    cJSON *answer = cJSON_ParseWithLength(body.data, body.length);
    explain(server, status, cJSON_GetObjectItemCaseSensitive(answer, "error"), sent_token, error);
    cJSON_Delete(answer);
    return false;
}
