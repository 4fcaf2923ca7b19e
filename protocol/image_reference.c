#include "protocol/image_reference.h"

#include <string.h>

#define LOWER_AND_DIGITS G_CSET_a_2_z G_CSET_DIGITS
#define DEFAULT_REGISTRY "docker.io"

/* The limits of the registries' own grammar. */
enum { REPOSITORY_BYTES_MAX = 255, TAG_BYTES_MAX = 128, PORT_DIGITS_MAX = 5 };

static bool consists_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

bool image_is_digest(const char *text)
{
    return g_str_has_prefix(text, "sha256:") && strlen(text) == IMAGE_DIGEST_SIZE - 1 &&
           consists_of(text + strlen("sha256:"), G_CSET_DIGITS "abcdef");
}

bool image_is_registry(const char *text)
{
    const char *port = text + strspn(text, LOWER_AND_DIGITS G_CSET_A_2_Z ".-");
    return g_ascii_isalnum(*text) && g_ascii_isalnum(port[-1]) &&
           (!*port || (*port == ':' && consists_of(port + 1, G_CSET_DIGITS) && strlen(port + 1) <= PORT_DIGITS_MAX));
}

static bool is_tag(const char *text)
{
    return consists_of(text, LOWER_AND_DIGITS G_CSET_A_2_Z "_.-") && !strchr(".-", *text) &&
           strlen(text) <= TAG_BYTES_MAX;
}

/* Words, with a slash, a dot, one or two underscores or any number of dashes between them. */
static bool is_name(const char *text)
{
    for (size_t word; (word = strspn(text, LOWER_AND_DIGITS)) > 0;) {
        text += word;
        if (!*text)
            return true;
        text += *text == '-' ? strspn(text, "-") : g_str_has_prefix(text, "__") ? 2 : strchr("/._", *text) != NULL;
    }
    return false;
}

/* Ends the text at `mark`, and returns what followed it. */
static char *cut_at(char *mark)
{
    if (!mark)
        return NULL;
    *mark = '\0';
    return mark + 1;
}

struct reference_parts {
    const char *host, *name, *tag, *digest;
};

/* The first part of a path names a registry if it could not be the name of an account on the default one. */
static struct reference_parts split(char *text)
{
    struct reference_parts parts = {DEFAULT_REGISTRY, .digest = cut_at(strchr(text, '@'))};
    char *slash = strchr(text, '/');
    if (slash && (text + strcspn(text, ".:") < slash || g_str_has_prefix(text, "localhost/"))) {
        parts.host = text;
        text = cut_at(slash);
    }
    if (g_str_equal(parts.host, "index." DEFAULT_REGISTRY))
        parts.host = DEFAULT_REGISTRY;
    parts.name = text;
    parts.tag = cut_at(strchr(text, ':'));
    return parts;
}

static const char *find_fault(const struct reference_parts *parts)
{
    if (!image_is_registry(parts->host))
        return "its registry must be HOST or HOST:PORT, with no scheme";
    if (!is_name(parts->name))
        return "its name must be small letters and digits, with / . _ or - between them";
    if (parts->tag && !is_tag(parts->tag))
        return "its tag must be 1 to 128 letters, digits and _ . -, and start with neither of the last two";
    if (parts->digest && !image_is_digest(parts->digest))
        return "its digest must be sha256: and 64 hexadecimal digits";
    return NULL;
}

bool image_reference_parse(const char *text, struct image_reference *reference, struct error *error)
{
    char copy[IMAGE_REFERENCE_SIZE];
    bool fits = g_strlcpy(copy, text, sizeof copy) < sizeof copy;
    struct reference_parts parts = split(copy);
    const char *owner = g_str_equal(parts.host, DEFAULT_REGISTRY) && !strchr(parts.name, '/') ? "library/" : "";
    reference->host_length = strlen(parts.host);
    reference->repository_length = reference->host_length + strlen("/") + strlen(owner) + strlen(parts.name);
    const char *fault =
        fits && reference->repository_length <= REPOSITORY_BYTES_MAX ? find_fault(&parts) : "it is too long";
    if (fault)
        return error_invalid(error, NULL, "\"%.100s\" is not an image such as python:3.12 or HOST/NAME:TAG: %s", text,
                             fault);
    const char *version = parts.digest ? parts.digest : parts.tag;
    g_snprintf(reference->full, sizeof reference->full, "%s/%s%s%c%s", parts.host, owner, parts.name,
               parts.digest ? '@' : ':', version ? version : "latest");
    return true;
}

const char *image_reference_digest(const struct image_reference *reference)
{
    const char *mark = reference->full + reference->repository_length;
    return *mark == '@' ? mark + 1 : NULL;
}
