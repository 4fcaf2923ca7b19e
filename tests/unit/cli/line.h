/* Command lines for tests, written as a shell would take them. What is returned lasts as long as the test. */
#pragma once

#include "cli/flags/invocation.h"

/* `line` starts with the command's name. NULL, with the error set, if it is refused. */
struct invocation *line_try(const char *line, struct error *error);
/* Fails the test if it is refused. */
struct invocation *line_parse(const char *line);
/* The refusal as the user would read it: "FIELD: MESSAGE". Fails the test if there is none. */
const char *line_refusal(const char *line);
