/* The reader of each scheduler's file. Each is given the root element. */
#pragma once

#include "cli/yarn/result.h"
#include "cli/yarn/xml.h"

/* An element, as what a note or a refusal is about. */
#define ENTRY_OF(element) (&(const struct entry){.name = (element)->name, .line = (element)->line})

void fair_import(struct outcome *outcome, const struct xml_element *allocations);
void capacity_import(struct outcome *outcome, const struct xml_element *configuration);
