/* Sending one message with libcurl, and judging the answer. Any number of threads may do so at once. */
#pragma once

#include "api/notices/message.h"

/* What transfers share: a few connections that are kept open, and the order to stop. */
struct transfers *transfers_create(void);
/* Every transfer then ends within about a second. */
void transfers_stop(struct transfers *transfers);
void transfers_destroy(struct transfers *transfers);

/* Blocks, for 30 s at most once the host has been looked up. The failure names nothing of the URL, and quotes no
 * answer. */
struct delivery_result transfer_run(struct transfers *transfers, const struct hook_settings *settings,
                                    const struct message *message);
