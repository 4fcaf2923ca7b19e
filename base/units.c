#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

enum { SECOND_MS = 1000, MINUTE_MS = 60 * SECOND_MS, HOUR_MS = 60 * MINUTE_MS, DAY_MS = 24 * HOUR_MS };

/* Above every limit, and so far below INT64_MAX that a few such values can be added. */
#define SATURATED (INT64_C(1) << 59)

/* A decimal number, as the digits lie in the text. */
struct decimal {
    const char *whole, *fraction;
    size_t whole_length, fraction_length;
};

/* The product of a decimal and a unit. */
struct product {
    int64_t floor; /* at most SATURATED */
    bool inexact;
};

static bool take_decimal(const char **text, struct decimal *number)
{
    *number = (struct decimal){.whole = *text, .whole_length = strspn(*text, DIGITS)};
    *text += number->whole_length;
    if (**text == '.' && g_ascii_isdigit((*text)[1])) {
        number->fraction = *text + 1;
        number->fraction_length = strspn(number->fraction, DIGITS);
        *text = number->fraction + number->fraction_length;
    }
    return number->whole_length + number->fraction_length > 0;
}

/* Long multiplication, so that any number of digits gives the exact result. */
static struct product multiply(struct decimal number, int64_t unit)
{
    struct product product = {0};
    int64_t carry = 0;
    for (size_t place = number.fraction_length; place-- > 0;) {
        carry += (number.fraction[place] - '0') * unit;
        product.inexact |= carry % 10 != 0;
        carry /= 10;
    }
    for (size_t place = 0; place < number.whole_length; place++)
        product.floor = MIN(product.floor * 10 + (number.whole[place] - '0') * unit, SATURATED);
    product.floor = MIN(product.floor + carry, SATURATED);
    return product;
}

/* Whether the product of a double and a unit is whole, give or take the error of binary fractions. */
static bool is_nearly_whole(double product)
{
    return fabs(product - round(product)) <= product * 1e-15;
}

bool units_is_bare_number(const char *text)
{
    struct decimal number;
    return take_decimal(&text, &number) && *text == '\0';
}

/* Durations */

static const struct time_unit {
    const char *name;
    int64_t length_ms;
} time_units[] = {{"d", DAY_MS}, {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};

/* Each may also be followed by an "s". */
static const struct time_unit time_words[] = {
    {"week", 7 * (int64_t)DAY_MS},
    {"wk", 7 * (int64_t)DAY_MS},
    {"w", 7 * (int64_t)DAY_MS},
    {"day", DAY_MS},
    {"hour", HOUR_MS},
    {"hr", HOUR_MS},
    {"minute", MINUTE_MS},
    {"min", MINUTE_MS},
    {"second", SECOND_MS},
    {"sec", SECOND_MS},
    {"millisecond", 1},
    {"msec", 1},
};

static int64_t time_of(struct decimal number, int64_t unit_ms)
{
    struct product product = multiply(number, unit_ms);
    return product.floor + product.inexact;
}

static bool take_time(const char **text, int64_t unit_ms, int64_t *time_ms)
{
    struct decimal number;
    if (!take_decimal(text, &number))
        return false;
    *time_ms = time_of(number, unit_ms);
    return true;
}

/* The whole word, in any case. */
static bool take_word(const char **text, const char *word, bool may_be_plural)
{
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(*text, word, length) != 0)
        return false;
    length += may_be_plural && g_ascii_tolower((*text)[length]) == 's';
    if (g_ascii_isalpha((*text)[length]))
        return false;
    *text += length;
    return true;
}

/* Its length, or 0. */
static int64_t take_time_unit(const char **text)
{
    for (size_t index = 0; index < G_N_ELEMENTS(time_units); index++)
        if (take_word(text, time_units[index].name, false))
            return time_units[index].length_ms;
    for (size_t index = 0; index < G_N_ELEMENTS(time_words); index++)
        if (take_word(text, time_words[index].name, true))
            return time_words[index].length_ms;
    return 0;
}

/* "1h30m" or "1 hour and 30 min": each unit at most once, the largest first. */
static bool parse_time_units(const char *text, int64_t *total_ms)
{
    *total_ms = 0;
    for (int64_t last_unit_ms = INT64_MAX;;) {
        struct decimal number;
        if (!take_decimal(&text, &number))
            return false;
        text += strspn(text, " ");
        int64_t unit_ms = take_time_unit(&text);
        if (unit_ms == 0 || unit_ms >= last_unit_ms)
            return false;
        *total_ms += time_of(number, unit_ms);
        last_unit_ms = unit_ms;
        if (*text == '\0')
            return true;
        text += strspn(text, ", ");
        take_word(&text, "and", false);
        text += strspn(text, " ");
    }
}

/* "01:30:00", or days and then "2-12", "2-12:30" or "2-12:30:00". Only the first part may exceed its place. */
static bool parse_time_clock(const char *text, int64_t *total_ms)
{
    static const char ends[] = "-::";
    size_t first = strchr(text, '-') ? 0 : 1, last = sizeof ends - 1;
    *total_ms = 0;
    for (size_t index = first;; index++) {
        int64_t part_ms;
        if (index < last && text[strspn(text, DIGITS)] == '.')
            return false;
        if (!take_time(&text, time_units[index].length_ms, &part_ms))
            return false;
        if (index > first && part_ms >= time_units[index - 1].length_ms)
            return false;
        *total_ms += part_ms;
        if (*text == '\0')
            return first == 0 || index == last;
        if (*text++ != ends[index])
            return false;
    }
}

static bool refuse_long_duration(struct error *error)
{
    return error_invalid(error, NULL, "a duration can be at most 36500d");
}

/* Spaces around a bare number are not dropped: a client that refuses bare numbers would have let that one pass. */
static bool parse_time(const char *text, int64_t *total_ms)
{
    if (units_is_bare_number(text))
        return take_time(&text, SECOND_MS, total_ms);
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    return strpbrk(trimmed, ":-") ? parse_time_clock(trimmed, total_ms) : parse_time_units(trimmed, total_ms);
}

bool units_parse_duration(const char *text, int64_t *duration_ms, struct error *error)
{
    const char *colon = strchr(text, ':');
    if (colon && colon == strrchr(text, ':') && !strchr(text, '-') && g_ascii_isdigit(*text))
        return error_invalid(error, NULL,
                             "\"%.64s\" is ambiguous; write units, as in \"1h30m\", or all of \"01:30:00\"", text);
    int64_t total_ms = 0;
    if (!parse_time(text, &total_ms))
        return error_invalid(error, NULL,
                             "\"%.64s\" is not a duration; write seconds, or \"250ms\", \"90min\", \"1h 30m\", "
                             "\"2 days\", \"01:30:00\" or days and hours as in \"1-12\"",
                             text);
    if (total_ms > UNITS_DURATION_MAX_MS)
        return refuse_long_duration(error);
    *duration_ms = total_ms;
    return true;
}

bool units_duration_from(double seconds, int64_t *duration_ms, struct error *error)
{
    double exact_ms = seconds * SECOND_MS;
    if (!(seconds >= 0))
        return error_invalid(error, NULL, "a duration cannot be negative");
    if (exact_ms > (double)UNITS_DURATION_MAX_MS)
        return refuse_long_duration(error);
    *duration_ms = (int64_t)(is_nearly_whole(exact_ms) ? round(exact_ms) : ceil(exact_ms));
    return true;
}

/* Writes at most `most` neighbouring units, from the largest that is not zero. */
static const char *format_time(int64_t duration_ms, size_t most, char out[UNITS_TEXT_SIZE])
{
    size_t length = g_strlcpy(out, "0s", UNITS_TEXT_SIZE) - 2;
    for (size_t index = 0; index < G_N_ELEMENTS(time_units) && most > 0; index++) {
        const struct time_unit *unit = &time_units[index];
        if (duration_ms >= unit->length_ms)
            length += (size_t)snprintf(out + length, UNITS_TEXT_SIZE - length, "%" PRId64 "%s",
                                       duration_ms / unit->length_ms, unit->name);
        duration_ms %= unit->length_ms;
        most -= length > 0;
    }
    return out;
}

const char *units_format_duration(int64_t duration_ms, char out[UNITS_TEXT_SIZE])
{
    return format_time(duration_ms, G_N_ELEMENTS(time_units), out);
}

const char *units_format_age(int64_t duration_ms, char out[UNITS_TEXT_SIZE])
{
    return format_time(duration_ms - duration_ms % SECOND_MS, 2, out);
}

/* Sizes */

static const char size_letters[] = "KMGT";

static bool parse_size_unit(const char *text, int64_t *unit)
{
    text += text[0] == ' ' && text[1] != '\0';
    const char *letter = *text ? strchr(size_letters, g_ascii_toupper(*text)) : NULL;
    *unit = letter ? INT64_C(1024) << (10 * (letter - size_letters)) : 1;
    if (letter)
        text += 1 + (g_ascii_tolower(text[1]) == 'i');
    text += g_ascii_tolower(*text) == 'b';
    return *text == '\0';
}

static bool check_size(struct product bytes, struct error *error)
{
    return bytes.floor + bytes.inexact <= UNITS_BYTES_MAX || error_invalid(error, NULL, "a size can be at most 1024Ti");
}

static bool parse_size(const char *text, struct product *bytes, struct error *error)
{
    const char *rest = text;
    struct decimal number;
    int64_t unit;
    if (!take_decimal(&rest, &number) || !parse_size_unit(rest, &unit))
        return error_invalid(error, NULL,
                             "\"%.64s\" is not a size; write a number with K, M, G or T, as in \"512Mi\" or \"1.5G\"",
                             text);
    *bytes = multiply(number, unit);
    return check_size(*bytes, error);
}

static bool round_to_mib(struct product bytes, bool bare, enum units_rounding rounding, int64_t *mib,
                         struct error *error)
{
    int64_t ceiling = bytes.floor + bytes.inexact;
    if (bare && ceiling > 0 && bytes.floor < UNITS_MIB)
        return error_invalid(error, NULL,
                             "a bare number counts bytes, and this is less than 1 MiB; add a unit, as in \"%" PRId64
                             "Mi\" or \"%" PRId64 "Gi\"",
                             ceiling, ceiling);
    *mib = rounding == UNITS_ROUND_UP ? (ceiling + UNITS_MIB - 1) / UNITS_MIB : bytes.floor / UNITS_MIB;
    return true;
}

bool units_parse_bytes(const char *text, int64_t *bytes, struct error *error)
{
    struct product size = {0};
    if (!parse_size(text, &size, error))
        return false;
    *bytes = size.floor + size.inexact;
    return true;
}

bool units_parse_mib(const char *text, enum units_rounding rounding, int64_t *mib, struct error *error)
{
    struct product size = {0};
    return parse_size(text, &size, error) && round_to_mib(size, units_is_bare_number(text), rounding, mib, error);
}

bool units_mib_from(double bytes, enum units_rounding rounding, int64_t *mib, struct error *error)
{
    if (!(bytes >= 0))
        return error_invalid(error, NULL, "a size cannot be negative");
    struct product size = {(int64_t)fmin(bytes, (double)SATURATED), bytes != floor(bytes)};
    return check_size(size, error) && round_to_mib(size, true, rounding, mib, error);
}

const char *units_format_mib(int64_t mib, char out[UNITS_TEXT_SIZE])
{
    /* A larger unit is used where the amount is a whole number of its quarters. */
    const char *letter = strchr(size_letters, 'M');
    int64_t unit = 1;
    for (; letter[1] && mib >= unit * 1024 && mib % (unit * 256) == 0; letter++)
        unit *= 1024;
    static const char *const quarters[] = {"", ".25", ".5", ".75"};
    snprintf(out, UNITS_TEXT_SIZE, mib ? "%" PRId64 "%s%ci" : "%" PRId64, mib / unit, quarters[mib % unit * 4 / unit],
             *letter);
    return out;
}

const char *units_format_bytes(int64_t bytes, char out[UNITS_TEXT_SIZE])
{
    if (bytes < 1024) {
        snprintf(out, UNITS_TEXT_SIZE, bytes ? "%" PRId64 "B" : "%" PRId64, bytes);
        return out;
    }
    const char *letter = size_letters;
    double amount = (double)bytes / 1024;
    for (; letter[1] && amount >= 1023.95; letter++)
        amount /= 1024;
    snprintf(out, UNITS_TEXT_SIZE, "%.10g%ci", round(amount * 10) / 10, *letter);
    return out;
}

/* Thousandths */

static bool accept_thousandths(struct product amount, int64_t *thousandths, struct error *error)
{
    if (amount.floor > UNITS_THOUSANDTHS_MAX)
        return error_invalid(error, NULL, "the number is too large");
    if (amount.inexact)
        return error_invalid(error, NULL, "the smallest step is 0.001; use at most three decimals");
    *thousandths = amount.floor;
    return true;
}

bool units_parse_thousandths(const char *text, int64_t *thousandths, struct error *error)
{
    const char *rest = text;
    struct decimal number;
    if (!take_decimal(&rest, &number) || (*rest && strcmp(rest, "m") != 0))
        return error_invalid(error, NULL, "\"%.64s\" is not an amount; write it as in 2, 0.5 or \"500m\"", text);
    return accept_thousandths(multiply(number, *rest ? 1 : 1000), thousandths, error);
}

bool units_thousandths_from(double number, int64_t *thousandths, struct error *error)
{
    if (!(number >= 0))
        return error_invalid(error, NULL, "an amount cannot be negative");
    double scaled = fmin(number * 1000, (double)SATURATED);
    return accept_thousandths((struct product){llround(scaled), !is_nearly_whole(scaled)}, thousandths, error);
}

/* Several times as fast as snprintf(). */
const char *units_format_integer(int64_t number, char out[UNITS_TEXT_SIZE])
{
    char buffer[UNITS_TEXT_SIZE], *end = buffer + sizeof buffer, *start = end;
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number; rest > 0 || start == end; rest /= 10)
        *--start = (char)('0' + rest % 10);
    if (number < 0)
        *--start = '-';
    memcpy(out, start, (size_t)(end - start));
    out[end - start] = '\0';
    return out;
}

const char *units_format_thousandths(int64_t thousandths, char out[UNITS_TEXT_SIZE])
{
    char buffer[UNITS_TEXT_SIZE], *end = buffer + sizeof buffer, *start = end;
    uint64_t rest = thousandths < 0 ? -(uint64_t)thousandths : (uint64_t)thousandths;
    for (int place = 0; place < 4 || rest > 0; place++, rest /= 10) {
        if (place == 3 && start != end)
            *--start = '.';
        if (place >= 3 || start != end || rest % 10 != 0)
            *--start = (char)('0' + rest % 10);
    }
    if (thousandths < 0)
        *--start = '-';
    memcpy(out, start, (size_t)(end - start));
    out[end - start] = '\0';
    return out;
}

bool units_parse_umask(const char *text, int *mask, struct error *error)
{
    guint64 number;
    if (strlen(text) > strlen("0777") || !g_ascii_string_to_unsigned(text, 8, 0, 0777, &number, NULL))
        return error_invalid(error, NULL, "\"%.64s\" is not a umask; write octal digits, as in \"022\"", text);
    *mask = (int)number;
    return true;
}

/* Signals */

static const char *const signal_names[] = {
    [SIGHUP] = "HUP",   [SIGINT] = "INT",     [SIGQUIT] = "QUIT", [SIGILL] = "ILL",   [SIGTRAP] = "TRAP",
    [SIGABRT] = "ABRT", [SIGBUS] = "BUS",     [SIGFPE] = "FPE",   [SIGKILL] = "KILL", [SIGUSR1] = "USR1",
    [SIGSEGV] = "SEGV", [SIGUSR2] = "USR2",   [SIGPIPE] = "PIPE", [SIGALRM] = "ALRM", [SIGTERM] = "TERM",
    [SIGCHLD] = "CHLD", [SIGCONT] = "CONT",   [SIGSTOP] = "STOP", [SIGTSTP] = "TSTP", [SIGTTIN] = "TTIN",
    [SIGTTOU] = "TTOU", [SIGURG] = "URG",     [SIGXCPU] = "XCPU", [SIGXFSZ] = "XFSZ", [SIGVTALRM] = "VTALRM",
    [SIGPROF] = "PROF", [SIGWINCH] = "WINCH", [SIGIO] = "IO",     [SIGPWR] = "PWR",   [SIGSYS] = "SYS",
};

bool units_parse_signal(const char *text, int *signal_number, struct error *error)
{
    const char *name = g_ascii_strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    guint64 written = 0;
    g_ascii_string_to_unsigned(text, 10, 1, G_N_ELEMENTS(signal_names), &written, NULL);
    for (size_t number = 1; number < G_N_ELEMENTS(signal_names); number++) {
        if (signal_names[number] && (number == written || g_ascii_strcasecmp(name, signal_names[number]) == 0)) {
            *signal_number = (int)number;
            return true;
        }
    }
    return error_invalid(error, NULL, "\"%.64s\" is not a signal; write a name such as TERM, INT, HUP or USR1", text);
}

const char *units_signal_name(int signal_number)
{
    return signal_number > 0 && (size_t)signal_number < G_N_ELEMENTS(signal_names) ? signal_names[signal_number] : NULL;
}
