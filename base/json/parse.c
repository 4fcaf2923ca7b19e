/* A scan of the tokens comes first, and finds what cJSON overlooks: bad numbers and escapes, NUL, depth, size and
 * trailing text. cJSON then checks the grammar, and a walk of its tree finds repeated keys. */
#include "base/json/parse.h"

#include <stdint.h>
#include <string.h>

#include "base/text.h"

struct json_scan {
    const char *start, *at, *end;
    size_t depth, values;
    struct error *error;
};

/* An array or an object that is open, and the member that it has come to. */
struct json_level {
    bool is_array;
    size_t index;
    const char *key, *key_end; /* NULL until the member's colon */
};

static bool refuse(const struct json_scan *scan, const char *cause)
{
    size_t line = 1, column = 1;
    for (const char *at = scan->start; at < scan->at; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    return error_set(scan->error, ERROR_MALFORMED, "not valid JSON at line %zu, column %zu: %s", line, column, cause);
}

/* Makes the error's field the value in which the scan has stopped, such as env.NAME. The text before is read anew, so
 * that a scan which succeeds need keep no path. Returns false. */
static bool blame_value(const struct json_scan *scan)
{
    struct json_level path[JSON_DEPTH_MAX];
    const char *string = NULL, *string_end = NULL;
    size_t depth = 0;
    for (const char *at = scan->start; at < scan->at; at++) {
        struct json_level *level = depth > 0 ? &path[depth - 1] : NULL;
        if (*at == '"') {
            for (string = ++at; at < scan->at && *at != '"';)
                at += *at == '\\' && at + 1 < scan->at ? 2 : 1;
            string_end = at;
        } else if (*at == '{' || *at == '[') {
            if (depth == JSON_DEPTH_MAX)
                return false;
            path[depth++] = (struct json_level){.is_array = *at == '['};
        } else if (level && (*at == '}' || *at == ']')) {
            depth--;
        } else if (level && *at == ',') {
            *level = (struct json_level){level->is_array, level->index + 1};
        } else if (level && *at == ':') {
            level->key = string;
            level->key_end = string_end;
        }
    }
    while (depth-- > 0)
        if (path[depth].is_array)
            error_within(scan->error, "[%zu]", path[depth].index);
        else if (path[depth].key)
            error_within(scan->error, "%.*s", (int)(path[depth].key_end - path[depth].key), path[depth].key);
    return false;
}

/* NUL at the end of the text. */
static char peek(const struct json_scan *scan)
{
    return *(scan->at < scan->end ? scan->at : "");
}

static bool take(struct json_scan *scan, const char *word)
{
    size_t length = strlen(word);
    bool found = (size_t)(scan->end - scan->at) >= length && memcmp(scan->at, word, length) == 0;
    scan->at += found ? length : 0;
    return found;
}

static bool take_digits(struct json_scan *scan)
{
    const char *first = scan->at;
    while (g_ascii_isdigit(peek(scan)))
        scan->at++;
    return scan->at > first;
}

static void skip_blanks(struct json_scan *scan)
{
    while (peek(scan) == ' ' || peek(scan) == '\n' || peek(scan) == '\r' || peek(scan) == '\t')
        scan->at++;
}

/* The value of "\uXXXX", or -1. */
static int take_code_unit(struct json_scan *scan)
{
    if (!take(scan, "\\u"))
        return -1;
    int unit = 0;
    for (int digit = 0; digit < 4; digit++, scan->at++) {
        if (!g_ascii_isxdigit(peek(scan)))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(peek(scan));
    }
    return unit;
}

static bool scan_escape(struct json_scan *scan)
{
    if (scan->end - scan->at > 1 && scan->at[1] && strchr("\"\\/bfnrt", scan->at[1])) {
        scan->at += 2;
        return true;
    }
    struct json_scan escape = *scan;
    int unit = take_code_unit(scan);
    if (unit < 0)
        return refuse(&escape, "a bad escape; write a backslash as \\\\");
    if (unit == 0)
        return refuse(&escape, "a string cannot hold \\u0000");
    if ((unit & 0xf800) == 0xd800 && (unit >= 0xdc00 || (take_code_unit(scan) & ~0x3ff) != 0xdc00))
        return refuse(&escape, "half of a surrogate pair");
    return true;
}

static bool scan_string(struct json_scan *scan)
{
    struct json_scan opening = *scan;
    scan->at++;
    while (scan->at < scan->end) {
        unsigned char byte = (unsigned char)*scan->at;
        if (byte < ' ')
            return refuse(scan, "a control character in a string; write a new line as \\n and a tab as \\t");
        if (byte != '\\')
            scan->at++;
        else if (!scan_escape(scan))
            return false;
        if (byte == '"')
            return true;
    }
    return refuse(&opening, "this string has no closing quote");
}

static bool scan_number(struct json_scan *scan)
{
    enum { LONGEST = 63 }; /* cJSON reads no further */
    struct json_scan first = *scan;
    take(scan, "-");
    bool valid = take(scan, "0") ? !take_digits(scan) : take_digits(scan);
    if (valid && take(scan, "."))
        valid = take_digits(scan);
    if (valid && (take(scan, "e") || take(scan, "E"))) {
        scan->at += peek(scan) == '+' || peek(scan) == '-';
        valid = take_digits(scan);
    }
    if (!valid || g_ascii_isalpha(peek(scan)))
        return refuse(&first, "a bad number; put an amount with a unit in double quotes");
    return scan->at - first.at <= LONGEST || refuse(&first, "a number of more than 63 characters");
}

static bool scan_token(struct json_scan *scan)
{
    char first = peek(scan);
    if (first == '"') {
        scan->values++;
        return scan_string(scan) || blame_value(scan);
    }
    if (first == '{' || first == '[') {
        if (++scan->depth > JSON_DEPTH_MAX)
            return refuse(scan, "nested more than 32 deep");
        scan->values++;
    } else if (scan->depth > 0 && (first == '}' || first == ']')) {
        scan->depth--;
    } else if (scan->depth > 0 && (first == ':' || first == ',')) {
        scan->values -= first == ':' && scan->values > 0; /* the string before it was a key */
    } else {
        scan->values++;
        if (first == '-' || g_ascii_isdigit(first))
            return scan_number(scan);
        return take(scan, "true") || take(scan, "false") || take(scan, "null") ||
               refuse(scan, "unexpected text; keys and strings go in double quotes, as in {\"name\": \"text\"}");
    }
    scan->at++;
    return true;
}

static bool scan_value(struct json_scan *scan, size_t values_max)
{
    do {
        if (scan->at == scan->end)
            return refuse(scan, "the text ends before its last closing bracket");
        if (!scan_token(scan))
            return false;
        /* One more, because a key counts until its colon. */
        if (scan->values - (scan->values > 0) > values_max)
            return error_set(scan->error, ERROR_TOO_LARGE, "the JSON holds more than %zu values; send less at a time",
                             values_max);
        skip_blanks(scan);
    } while (scan->depth > 0);
    return scan->at == scan->end || refuse(scan, "text after the value; to send several, put them in one array");
}

static const char *find_repeated_key(const cJSON *object)
{
    enum { COMPARED_IN_PAIRS = 16 };
    size_t count = 0;
    const cJSON *member = object->child;
    for (; member && count < COMPARED_IN_PAIRS; member = member->next, count++)
        for (const cJSON *earlier = object->child; earlier != member; earlier = earlier->next)
            if (strcmp(earlier->string, member->string) == 0)
                return member->string;
    if (!member)
        return NULL;
    g_autoptr(GHashTable) keys = g_hash_table_new(text_hash, g_str_equal);
    for (member = object->child; member; member = member->next)
        if (!g_hash_table_add(keys, member->string))
            return member->string;
    return NULL;
}

static bool check_keys(const cJSON *value, struct error *error)
{
    const char *repeated = cJSON_IsObject(value) ? find_repeated_key(value) : NULL;
    if (repeated) {
        error_set(error, ERROR_MALFORMED, "the key \"%.64s\" appears twice in one object; keep one", repeated);
        return error_within(error, "%s", repeated);
    }
    size_t index = 0;
    for (const cJSON *inner = value->child; inner; inner = inner->next, index++)
        if (inner->child && !check_keys(inner, error))
            return inner->string ? error_within(error, "%s", inner->string) : error_within(error, "[%zu]", index);
    return true;
}

static bool check_encoding(struct json_scan scan)
{
    if (take(&scan, "\xff\xfe") || take(&scan, "\xfe\xff"))
        return error_set(scan.error, ERROR_MALFORMED, "not valid JSON: the text is UTF-16; save it as UTF-8");
    if (g_utf8_validate_len(scan.start, (gsize)(scan.end - scan.start), &scan.at))
        return true;
    return refuse(&scan, peek(&scan) ? "a byte that is not UTF-8; save the text as UTF-8" : "a NUL byte") ||
           blame_value(&scan);
}

static cJSON *parse(const char *text, size_t length, size_t values_max, struct error *error)
{
    if (length == 0)
        return cJSON_CreateObject();
    struct json_scan scan = {.at = text, .end = text + length, .error = error};
    take(&scan, "\xef\xbb\xbf");
    scan.start = scan.at;
    if (!check_encoding(scan))
        return NULL;
    skip_blanks(&scan);
    if (scan.at == scan.end)
        return cJSON_CreateObject();
    if (!scan_value(&scan, values_max))
        return NULL;
    g_autoptr(cJSON) value = cJSON_ParseWithLengthOpts(scan.start, (size_t)(scan.end - scan.start), &scan.at, false);
    if (!value)
        refuse(&scan, "look here for a comma too many, or a missing comma, colon or bracket");
    return value && check_keys(value, error) ? g_steal_pointer(&value) : NULL;
}

cJSON *json_parse(const char *text, size_t length, struct error *error)
{
    return parse(text, length, JSON_VALUES_MAX, error);
}

cJSON *json_parse_unbounded(const char *text, size_t length, struct error *error)
{
    return parse(text, length, SIZE_MAX, error);
}
