/* This interface as OpenAPI 3.1. */
#pragma once

#include <glib.h>

/* The text of GET /openapi.json. Free it. */
GString *openapi_document(void);
