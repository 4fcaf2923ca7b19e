/* The reader of each scheduler's file. Each is given the root element. */
#pragma once

#include "cli/yarn/result.h"
#include "cli/yarn/xml.h"

/* An element, as what a note or a refusal is about. */
#define PROPERTY_OF(element) (&(const struct yarn_property){.name = (element)->name, .line = (element)->line})

void fair_import(struct import_result *result, const struct xml_element *allocations);
void capacity_import(struct import_result *result, const struct xml_element *configuration);
