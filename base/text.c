#include "base/text.h"

#include <pthread.h>
#include <sodium.h>
#include <string.h>

bool text_is_name(const char *text, const char *marks)
{
    size_t length = 0;
    for (; text[length]; length++)
        if (!g_ascii_isalnum(text[length]) && !strchr(marks, text[length]))
            return false;
    return length > 0 && length <= TEXT_NAME_MAX;
}

int text_index(const char *text, const char *const *names)
{
    for (int index = 0; names[index]; index++)
        if (strcmp(text, names[index]) == 0)
            return index;
    return -1;
}

static bool same_letter(char one, char other)
{
    return g_ascii_tolower(one) == g_ascii_tolower(other);
}

unsigned text_distance(const char *one, const char *other)
{
    enum { COMPARED = 64 };
    size_t rows = strnlen(one, COMPARED), columns = strnlen(other, COMPARED);
    unsigned cost[COMPARED + 1][COMPARED + 1] = {0};
    for (size_t row = 0; row <= rows; row++) {
        for (size_t column = 0; column <= columns; column++) {
            if (row == 0 || column == 0) {
                cost[row][column] = (unsigned)(row + column);
                continue;
            }
            unsigned best = MIN(cost[row - 1][column], cost[row][column - 1]) + 1;
            best = MIN(best, cost[row - 1][column - 1] + !same_letter(one[row - 1], other[column - 1]));
            if (row > 1 && column > 1 && same_letter(one[row - 1], other[column - 2]) &&
                same_letter(one[row - 2], other[column - 1]))
                best = MIN(best, cost[row - 2][column - 2] + 1);
            cost[row][column] = best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *text, const char *const *names)
{
    const char *nearest = NULL;
    unsigned least = G_MAXUINT;
    for (; *names; names++) {
        unsigned distance = text_distance(text, *names);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

char *text_cut(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return g_strndup(text, length);
}

/* Where the last `most` bytes begin, less what is left there of a character that the cut has split. */
static size_t tail_start(const char *bytes, size_t length, size_t most)
{
    enum { CONTINUATIONS_MAX = 3 };
    size_t start = length - MIN(length, most);
    for (int left = CONTINUATIONS_MAX; left > 0 && start > 0 && start < length && (bytes[start] & 0xc0) == 0x80; left--)
        start++;
    return start;
}

char *text_tail(const char *bytes, size_t length, size_t most)
{
    size_t start = tail_start(bytes, length, most);
    g_autofree char *valid = g_utf8_make_valid(bytes + start, (gssize)(length - start));
    return g_strdup(valid + tail_start(valid, strlen(valid), most));
}

static bool moves_the_cursor(gunichar character)
{
    bool reorders = (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    return g_unichar_iscntrl(character) || reorders;
}

char *text_printable(const char *text)
{
    GString *out = g_string_new(NULL);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(character)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (character == '\n')
            g_string_append(out, "\\n");
        else if (moves_the_cursor(character))
            g_string_append_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(out, FALSE);
}

static unsigned char hash_key[crypto_shorthash_KEYBYTES];

static void choose_hash_key(void)
{
    crypto_shorthash_keygen(hash_key);
}

guint text_hash_bytes(const void *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_hash_key);
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, bytes, length, hash_key);
    return (guint)hash;
}

guint text_hash(gconstpointer text)
{
    return text_hash_bytes(text, strlen(text));
}
