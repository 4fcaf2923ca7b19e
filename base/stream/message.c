#include "base/stream/message.h"

#include "base/json/write.h"

cJSON *stream_control(const char *key, cJSON *value)
{
    cJSON *control = json_object();
    json_put(control, key, value);
    return control;
}

cJSON *stream_control_of_error(const struct error *error)
{
    cJSON *details = stream_control("code", json_text(error->code));
    json_put(details, "message", json_text(error->message));
    if (error->field[0])
        json_put(details, "field", json_text(error->field));
    return stream_control("error", details);
}

GBytes *stream_control_print(cJSON *control)
{
    GString *text = g_string_new(NULL);
    json_print_and_free(text, control);
    return g_string_free_to_bytes(text);
}

struct bytes stream_bytes(GBytes *message)
{
    return (struct bytes){g_bytes_get_data(message, NULL), g_bytes_get_size(message)};
}
