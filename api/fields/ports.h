/* A job's named ports: their names, and the numbers that an attempt got. */
#pragma once

#include "base/json/read.h"
#include "service/model/task/task.h"

/* Stores what json_read_texts does. */
json_reader ports_read;
/* An object of numbers, by name. */
cJSON *ports_json(const struct attempt *attempt);
/* "BERTH_PORT_" and the name in capitals, with "_" for "-". Free it. */
char *ports_variable(const char *name);
