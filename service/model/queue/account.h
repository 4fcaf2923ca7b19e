/* Only for the model: the references that jobs hold to their accounts. */
#pragma once

#include "service/model/queue/queue.h"

/* Makes the account if it is missing. Each call is matched by one account_release(). */
struct account *account_acquire(struct model *model, struct queue *queue, const char *user);
void account_release(struct model *model, struct account *account);
