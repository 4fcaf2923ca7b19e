/* The nodes that have each label and each value of it, as bitsets over their slots. The sets are sparse, because most
 * values (a host's name, a rack) belong to few nodes. */
#pragma once

#include "service/model/job/request.h"
#include "service/model/node/labels.h"

struct label_index;

struct label_index *label_index_create(void);
void label_index_destroy(struct label_index *index);

/* Replaces the slot's labels; NULL removes them. */
void label_index_set(struct label_index *index, uint32_t slot, const struct labels *labels);
/* Adds to `words` the slots that have that value. */
void label_index_add_slots(struct label_index *index, const char *label, const char *value, uint64_t *words);
/* Sets `words` to the slots that no indexed rule of NODE_RULES refuses; unused slots may be among them. */
void label_index_match(struct label_index *index, const struct request *request, uint64_t *words, size_t word_count);
