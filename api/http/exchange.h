/* The library's callbacks for a request: its first line, each step of it, and its end. http.h has the rest. */
#pragma once

#include "api/http/connection.h"

void *exchange_on_uri(void *unused, const char *uri, struct MHD_Connection *handle);
enum MHD_Result exchange_on_step(void *unused, struct MHD_Connection *handle, const char *path, const char *method,
                                 const char *version, const char *data, size_t *size, void **state);
void exchange_on_done(void *unused, struct MHD_Connection *handle, void **state, enum MHD_RequestTerminationCode how);
/* Frees the connection's exchange, if it has one: the library does not report the end of one whose head it refused. */
void exchange_release(struct connection *connection);
