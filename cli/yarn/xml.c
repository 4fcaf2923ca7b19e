#include "cli/yarn/xml.h"

#include <expat.h>
#include <string.h>

enum { DEPTH_MAX = 64 };

struct xml_reader {
    XML_Parser parser;
    struct xml_element *root, *open;
    int depth;
    const char *objection; /* why a handler stopped the parser */
};

void xml_free(struct xml_element *element)
{
    if (!element)
        return;
    g_free(element->name);
    g_strfreev(element->attributes);
    g_string_free(element->text, true);
    g_ptr_array_unref(element->children);
    g_free(element);
}

static void object(struct xml_reader *reader, const char *objection)
{
    reader->objection = objection;
    XML_StopParser(reader->parser, false);
}

static void open_element(void *context, const char *name, const char **attributes)
{
    struct xml_reader *reader = context;
    struct xml_element *element = g_new(struct xml_element, 1);
    *element = (struct xml_element){
        .name = g_strdup(name),
        .attributes = g_strdupv((char **)attributes),
        .text = g_string_new(NULL),
        .children = g_ptr_array_new_with_free_func((GDestroyNotify)xml_free),
        .parent = reader->open,
        .line = (int)XML_GetCurrentLineNumber(reader->parser),
    };
    if (reader->open)
        g_ptr_array_add(reader->open->children, element);
    else
        reader->root = element;
    reader->open = element;
    if (++reader->depth > DEPTH_MAX)
        object(reader, "the tags are nested too deep for a scheduler's configuration");
}

static void close_element(void *context, G_GNUC_UNUSED const char *name)
{
    struct xml_reader *reader = context;
    reader->open = reader->open->parent;
    reader->depth--;
}

static void add_text(void *context, const char *text, int length)
{
    const struct xml_reader *reader = context;
    g_string_append_len(reader->open->text, text, length);
}

static void meet_entity(void *context, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED int is_parameter)
{
    object(context, "entities are not expanded; write their text in place");
}

static void declare_entity(void *context, const char *name, int is_parameter, G_GNUC_UNUSED const char *value,
                           G_GNUC_UNUSED int length, G_GNUC_UNUSED const char *base, G_GNUC_UNUSED const char *system,
                           G_GNUC_UNUSED const char *public, G_GNUC_UNUSED const char *notation)
{
    meet_entity(context, name, is_parameter);
}

/* An editor that saves in another encoding writes a byte-order mark, and leaves the declaration as it was. */
static const char *marked_encoding(const char *bytes, int length)
{
    if (length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0)
        return "UTF-8";
    bool is_wide = length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    return is_wide ? "UTF-16" : NULL;
}

static void explain(const struct xml_reader *reader, struct error *error)
{
    enum XML_Error cause = XML_GetErrorCode(reader->parser);
    if (reader->objection)
        error_invalid(error, NULL, "%s", reader->objection);
    else if (cause == XML_ERROR_UNKNOWN_ENCODING || cause == XML_ERROR_INCORRECT_ENCODING)
        error_invalid(error, NULL, "%s: save the file as UTF-8, and declare that", XML_ErrorString(cause));
    else if (cause == XML_ERROR_TAG_MISMATCH)
        error_invalid(error, NULL, "bad XML: this tag does not close the <%s> of line %d", reader->open->name,
                      reader->open->line);
    else if (cause == XML_ERROR_NO_ELEMENTS && reader->open)
        error_invalid(error, NULL, "bad XML: the file ends inside the <%s> of line %d", reader->open->name,
                      reader->open->line);
    else if (cause == XML_ERROR_NO_ELEMENTS)
        error_invalid(error, NULL, "bad XML: the file is empty, or has only comments");
    else
        error_invalid(error, NULL, "bad XML at column %d: %s", (int)XML_GetCurrentColumnNumber(reader->parser) + 1,
                      XML_ErrorString(cause));
    error_within(error, "line %d", (int)XML_GetCurrentLineNumber(reader->parser));
}

struct xml_element *xml_parse(const char *bytes, int length, struct error *error)
{
    struct xml_reader reader = {XML_ParserCreate(marked_encoding(bytes, length))};
    if (!reader.parser)
        g_error("out of memory");
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, open_element, close_element);
    XML_SetCharacterDataHandler(reader.parser, add_text);
    XML_SetEntityDeclHandler(reader.parser, declare_entity);
    XML_SetSkippedEntityHandler(reader.parser, meet_entity);
    if (XML_Parse(reader.parser, bytes, length, true) != XML_STATUS_OK) {
        explain(&reader, error);
        g_clear_pointer(&reader.root, xml_free);
    }
    XML_ParserFree(reader.parser);
    return reader.root;
}

const char *xml_attribute(const struct xml_element *element, const char *name)
{
    for (char **attribute = element->attributes; *attribute; attribute += 2)
        if (g_str_equal(attribute[0], name))
            return attribute[1];
    return NULL;
}

const struct xml_element *xml_child(const struct xml_element *element, const char *name)
{
    for (guint index = 0; index < element->children->len; index++) {
        const struct xml_element *child = element->children->pdata[index];
        if (g_str_equal(child->name, name))
            return child;
    }
    return NULL;
}
