#include "api/fields/outcomes.h"

#include "base/json/print.h"
#include "base/units.h"
#include "protocol/end_reason.h"

enum { EXIT_CODE_MAX = 255 };

static const char *outcome_of(const cJSON *item)
{
    char text[UNITS_TEXT_SIZE];
    if (cJSON_IsNumber(item) && item->valuedouble == item->valueint && item->valueint >= 1 &&
        item->valueint <= EXIT_CODE_MAX)
        return g_intern_string(units_format_integer(item->valueint, text));
    const char *time_limit = END_REASON_NAMES[REASON_TIME_LIMIT];
    return g_strcmp0(cJSON_GetStringValue(item), time_limit) == 0 ? time_limit : NULL;
}

bool outcomes_read(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (!json_read_array(field, value, &value, error))
        return false;
    const char **outcomes = *(const char ***)place = g_new0(const char *, cJSON_GetArraySize(value) + 1);
    JSON_EACH(item, value) {
        if (!(*outcomes++ = outcome_of(item))) {
            json_refuse(item, error, "\"time_limit\", or an exit code from 1 to %d", EXIT_CODE_MAX);
            return json_blame(value, item, error);
        }
    }
    return true;
}

void outcomes_print(GString *out, const char *const *outcomes)
{
    json_print_open(out, '[');
    for (size_t index = 0; outcomes && outcomes[index]; index++) {
        if (g_ascii_isdigit(outcomes[index][0]))
            json_print_integer(json_item(out), g_ascii_strtoll(outcomes[index], NULL, 10));
        else
            json_print_text(json_item(out), outcomes[index]);
    }
    json_print_close(out, ']');
}
