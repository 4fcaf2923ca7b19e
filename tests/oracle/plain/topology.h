/* Private to the plain scheduler: `same`, and the sets of nodes that it and `near` are about. */
#pragma once

#include "oracle/plain/rules.h"

bool plain_has_value(const struct plain_node *host, const char *label, const char *value);
/* Whether `same` on that label admits the node, given where more of the job's tasks are to go. */
bool plain_joins_the_others(const struct view *view, const struct plain_node *host, const char *label,
                            const struct plain_place *planned, size_t count);

/* Whether the labels admit the node, and it would hold one task. */
bool plain_fits_when_empty(const struct census *census, const struct plain_job *job, struct plain_node *host);
/* How many of the job's tasks, up to `most`, the nodes of the domain could take. */
size_t plain_count_room(const struct outlook *outlook, const GPtrArray *domain, enum dislike dislike, size_t most);

/* The nodes that have one value of each of the job's `same` labels, for every choice of values; without `same`, all
 * the nodes. Each is a GPtrArray of plain_node. */
GPtrArray *plain_domains(const struct census *census, const struct plain_job *job);
/* The nodes of the domain, by their value of the label. Each that lacks it is alone. */
GPtrArray *plain_split(const GPtrArray *domain, const char *label);
