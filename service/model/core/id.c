#include "service/model/core/id.h"

#include <string.h>

enum { ORIGIN_DIGITS = ID_ORIGIN_BITS / 5, DECIMAL_DIGITS_MAX = 18 };

/* Crockford's base 32, which leaves out the letters that are mistaken for digits. */
static const char ALPHABET[] = "0123456789abcdefghjkmnpqrstvwxyz";

static char *put_decimal(char *out, uint64_t number)
{
    char reversed[20];
    size_t length = 0;
    do
        reversed[length++] = (char)('0' + number % 10);
    while (number /= 10);
    while (length > 0)
        *out++ = reversed[--length];
    *out = '\0';
    return out;
}

static char *put_id(char *out, struct id id)
{
    for (int digit = ORIGIN_DIGITS - 1; digit >= 0; digit--)
        *out++ = ALPHABET[(id.origin >> (5 * digit)) & 31];
    *out++ = '-';
    return put_decimal(out, id.counter);
}

const char *id_format(struct id id, char out[ID_TEXT_SIZE])
{
    put_id(out, id);
    return out;
}

const char *id_format_task(struct id job, uint32_t index, char out[TASK_ID_TEXT_SIZE])
{
    char *end = put_id(out, job);
    *end = '.';
    put_decimal(end + 1, index);
    return out;
}

/* The takers return what follows, or NULL. */
static const char *take_decimal(const char *text, uint64_t *number)
{
    size_t length = 0;
    for (*number = 0; text[length] >= '0' && text[length] <= '9' && length < DECIMAL_DIGITS_MAX; length++)
        *number = *number * 10 + (uint64_t)(text[length] - '0');
    return length == 0 || (length > 1 && text[0] == '0') ? NULL : text + length;
}

static const char *take_id(const char *text, struct id *id)
{
    id->origin = 0;
    for (int digit = 0; digit < ORIGIN_DIGITS; digit++) {
        const char *found = memchr(ALPHABET, *text++, sizeof ALPHABET - 1);
        if (!found)
            return NULL;
        id->origin = id->origin << 5 | (uint64_t)(found - ALPHABET);
    }
    return *text == '-' ? take_decimal(text + 1, &id->counter) : NULL;
}

bool id_parse(const char *text, struct id *id)
{
    const char *rest = take_id(text, id);
    return rest && *rest == '\0';
}

bool id_parse_task(const char *text, struct id *job, uint32_t *index)
{
    uint64_t number = 0;
    const char *rest = take_id(text, job);
    rest = rest && *rest == '.' ? take_decimal(rest + 1, &number) : NULL;
    *index = (uint32_t)number;
    return rest && *rest == '\0' && number <= UINT32_MAX;
}

bool id_parse_number(const char *text, uint64_t *number)
{
    const char *rest = take_decimal(text, number);
    return rest && *rest == '\0';
}
