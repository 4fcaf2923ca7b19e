/* Files that the build puts into the executable (cmake/embedded.cmake). Each table ends with a zeroed file. */
#pragma once

#include "base/codec.h"

struct embedded_file {
    const char *path; /* within its table's folder */
    struct bytes content;
};

/* The pages, scripts and styles of api/dashboard/src/. */
extern const struct embedded_file dashboard_files[];
/* api/openapi.json alone. */
extern const struct embedded_file openapi_files[];
