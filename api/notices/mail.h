/* The text of a mail (RFC 5322), in ASCII and within the length of a line, whatever its subject and text hold. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct mail {
    const char *id;        /* the Message-ID, before its @ */
    const char *from, *to; /* plain addresses */
    int64_t at_ms;
    const char *subject; /* UTF-8 */
    const char *text;    /* UTF-8, in lines that end with CRLF */
};

/* Dots that start a line are left for SMTP to double. */
void mail_write(GString *out, const struct mail *mail);
