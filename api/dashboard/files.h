/* The pages, scripts and styles of this folder, which the build puts into the executable (cmake/dashboard.cmake). */
#pragma once

#include "base/codec.h"

struct dashboard_file {
    const char *path; /* within this folder */
    struct bytes content;
};

/* Ends with a zeroed file. */
extern const struct dashboard_file dashboard_files[];
