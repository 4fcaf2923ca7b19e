#include "api/fields/moment.h"

#include "base/clock.h"
#include "base/units.h"
#include "service/model/core/field.h"

bool moment_read(const cJSON *value, int64_t now_ms, int64_t *at_ms, struct error *error)
{
    const char *text = cJSON_IsString(value) ? value->valuestring : "";
    int64_t ahead_ms;
    if (text[0] == '+' && !units_is_bare_number(text + 1) && units_parse_duration(text + 1, &ahead_ms, error))
        *at_ms = now_ms + ahead_ms;
    else if (!clock_parse(text, at_ms))
        return json_refuse(value, error, "a time such as \"2030-01-31T22:00:00Z\", with its zone, or \"+2h\"");
    return (*at_ms > 0 && *at_ms - now_ms <= DURATION_MAX_MS) ||
           json_refuse(value, error, "a time after 1970, and at most 100 years ahead");
}
