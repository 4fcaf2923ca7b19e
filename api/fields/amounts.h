/* Amounts of resources as JSON, in and out. */
#pragma once

#include "base/json/read.h"
#include "service/model/core/kinds.h"
#include "service/model/job/job.h"
#include "service/model/job/spec.h"

/* What amounts are for, which decides how they round and which are allowed. */
enum amounts_use { AMOUNTS_OF_TASK, AMOUNTS_OF_NODE, AMOUNTS_OF_BOUND };

/* Fills the amounts that the object names, and leaves the rest. Only a bound may hold percentages, or be one.
 * New names go to the draft alone. */
bool amounts_read(const cJSON *value, enum amounts_use use, struct kinds_draft *kinds, struct bound_setting *amounts,
                  struct error *error);

/* The same for a job, whose names take no place among the kinds. The spec's constraints must be its own. */
bool amounts_read_of_job(const cJSON *value, const struct resource_kinds *kinds, struct job_spec *spec,
                         struct error *error);

/* Holds cpu, memory, gpu and the kinds in `also`, zero or not, and any other that is above 0. */
cJSON *amounts_json(const struct resource_kinds *kinds, const struct resources *resources, resource_set also);
void amounts_print_request(GString *out, const struct resource_kinds *kinds, const struct request *request);
cJSON *amounts_demand_json(const struct resource_kinds *kinds, const struct queue *queue, resource_set also);
/* The same for averages in the units of the model, to a thousandth. */
cJSON *amounts_mean_json(const struct resource_kinds *kinds, const double means[RESOURCE_KINDS_MAX], resource_set also);
/* Holds only what is named, in the form that amounts_read() takes; null if nothing is. */
cJSON *amounts_setting_json(const struct resource_kinds *kinds, const struct bound_setting *setting);
cJSON *amounts_bound_json(const struct resource_kinds *kinds, const struct bound *bound);

/* The numbers of the devices in a set, as an array. `place` is a uint64_t. */
bool amounts_read_devices(const struct json_field *field, const cJSON *value, void *place, struct error *error);
cJSON *amounts_devices_json(uint64_t devices);
/* A time; null for NEVER and 0. */
cJSON *amounts_time_json(int64_t wall_ms);
