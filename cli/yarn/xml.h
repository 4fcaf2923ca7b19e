/* A small XML document as a tree that knows its lines. No entity is expanded, and no other file is opened. */
#pragma once

#include "base/error.h"

struct xml_element {
    char *name;
    char **attributes;   /* names and values in turn, then NULL */
    GString *text;       /* directly inside it, as UTF-8 with LF line ends */
    GPtrArray *children; /* of struct xml_element */
    struct xml_element *parent;
    int line;
};

/* The root element; or NULL, with "line N" as the error's field. */
struct xml_element *xml_parse(const char *bytes, int length, struct error *error);
void xml_free(struct xml_element *element);

/* Each is NULL if the element has none such. */
const char *xml_attribute(const struct xml_element *element, const char *name);
const struct xml_element *xml_child(const struct xml_element *element, const char *name);
