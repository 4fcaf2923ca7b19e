/* The name of an OCI image, as Docker writes it: [HOST[:PORT]/]NAME[:TAG][@DIGEST].
 *
 * One image has many spellings, so server and node compare only the full one: `python:3.12` is
 * `docker.io/library/python:3.12`, no tag means `latest`, and a digest makes a tag beside it needless. */
#pragma once

#include "base/error.h"

enum {
    IMAGE_DIGEST_SIZE = sizeof "sha256:" + 64,
    /* Of any reference that is valid, in any spelling. */
    IMAGE_REFERENCE_SIZE = 512,
};

struct image_reference {
    char full[IMAGE_REFERENCE_SIZE];
    size_t host_length;       /* of the start of `full` that names the registry */
    size_t repository_length; /* of all that comes before the tag or the digest */
};

bool image_reference_parse(const char *text, struct image_reference *reference, struct error *error);
/* NULL for one that has a tag. */
const char *image_reference_digest(const struct image_reference *reference);

/* Whether it is "sha256:" and 64 hexadecimal digits, and so can also name a file. */
bool image_is_digest(const char *text);
/* Whether it is HOST or HOST:PORT. */
bool image_is_registry(const char *text);
