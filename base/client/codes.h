/* The codes of the client's own failures, which are all of the kind ERROR_UNAVAILABLE. */
#pragma once

#define CLIENT_UNREACHABLE "unreachable"
#define CLIENT_BROKEN "broken_off" /* the server may have acted */
#define CLIENT_UNTRUSTED "untrusted_certificate"
#define CLIENT_INTERRUPTED "interrupted"
