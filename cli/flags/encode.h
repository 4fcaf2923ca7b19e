/* A flag's text as a JSON value. The server judges the values; only their form is checked here. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/flag.h"

/* Except for pairs and lists, each takes "none" for null. */
flag_encoder encode_number;
flag_encoder encode_duration;   /* or "never"; a bare number is refused, as it means minutes elsewhere */
flag_encoder encode_byte_limit; /* or "unlimited"; a bare number is refused, as it means KiB to `ulimit` */
flag_encoder encode_word;       /* a string */
flag_encoder encode_resources;  /* "cpu=8,memory=16Gi", or a percentage */
flag_encoder encode_weights;    /* "ada=2,bob=0.5" */
flag_encoder encode_pair;       /* "KEY=VALUE", as an object */
flag_encoder encode_list;       /* "a,b", as strings */
flag_encoder encode_item;       /* a list of this one string */
flag_encoder encode_variable;   /* "NAME=VALUE", or "NAME" for its value here */
flag_encoder encode_users;      /* "ada,bob", or none */
flag_encoder encode_numbers;    /* "0,3" */
flag_encoder encode_outcomes;   /* "time_limit,99" */
flag_encoder encode_notify;     /* "chat", "chat:failure" or "mail:end:ada@example.org", as a list of one */

/* An object of one member. It takes the value. */
cJSON *encode_object_of(const char *key, cJSON *value);
/* Sets a member of `target`, and takes the value. An object is merged into one that is there; with `appends`, so is an
 * array. */
void encode_merge(cJSON *target, const char *key, cJSON *value, bool appends);
