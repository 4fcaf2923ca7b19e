/* Finding the primary through Redis Sentinel. */
#pragma once

#include "storage/connection/store.h"

/* Asks the Sentinels in turn, and takes the first answer. A new primary is counted in the store's `primary_changes`,
 * which makes every connection leave the old one: that may go on taking writes for a while, and they would be lost. */
bool sentinel_find_primary(struct store *store, struct store_primary *primary, struct error *error);
