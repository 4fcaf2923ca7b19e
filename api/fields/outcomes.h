/* A list of ways in which an attempt may end, such as ["time_limit", 99]. A job keeps each as a text. */
#pragma once

#include "base/json/read.h"

/* Stores a list that ends with NULL, and is for g_free(). Its texts last for ever. */
json_reader outcomes_read;
/* Accepts NULL. */
void outcomes_print(GString *out, const char *const *outcomes);
