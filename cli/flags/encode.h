/* Flags as the fields of a request. The server judges the values; only their form is checked here. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

/* Sets, in `target`, the field of every flag that has one and a value. An object is merged into the one that is there,
 * and the array of a flag that repeats is appended. What came from the environment only fills a gap. */
bool body_apply_flags(const struct invocation *invocation, cJSON *target, struct error *error);
/* The same into a new object, for a command that needs at least one. */
cJSON *body_of_changes(const struct invocation *invocation, struct error *error);

/* Except for pairs and lists, each takes "none" for null. */
flag_encoder encode_number;
flag_encoder encode_duration;  /* or "never"; a bare number is refused, as it means minutes elsewhere */
flag_encoder encode_word;      /* a string */
flag_encoder encode_resources; /* "cpu=8,memory=16Gi", or a percentage */
flag_encoder encode_weights;   /* "ada=2,bob=0.5" */
flag_encoder encode_pair;      /* "KEY=VALUE", as an object */
flag_encoder encode_list;      /* "a,b", as strings */
flag_encoder encode_variable;  /* "NAME=VALUE", or "NAME" for its value here */
flag_encoder encode_users;     /* "ada,bob", or none */
flag_encoder encode_numbers;   /* "0,3" */

/* An object of one member. It takes the value. */
cJSON *encode_object_of(const char *key, cJSON *value);
