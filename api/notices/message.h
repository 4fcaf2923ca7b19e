/* A notice as its receiver gets it: JSON to post, or a mail. */
#pragma once

#include "base/error.h"
#include "service/model/notice/notice.h"

/* Owns all that it has, so it can leave the loop's thread. */
struct message {
    char *id;
    GString *body;   /* of a mail, with its headers */
    char *from, *to; /* only of a mail */
};

/* False if the notice must not be sent. The message is to be released either way. */
bool message_compose(struct message *message, struct model *model, const struct notice *notice, struct error *error);
void message_release(struct message *message);
