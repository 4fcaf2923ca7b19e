/* Every metric, as Prometheus text. To add one, add a row to a table in table.c, and a line to docs/monitoring.md. */
#pragma once

#include "api/request/api.h"

void metrics_write(const struct api *api, GString *out);
