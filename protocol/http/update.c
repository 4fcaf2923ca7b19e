#include "protocol/http/update.h"

#include "base/json/write.h"
#include "base/units.h"

static cJSON *limit_json(const char *attempt, const struct task_update *update)
{
    cJSON *object = json_object();
    json_put(object, "id", json_text(attempt));
    json_put(object, "time_limit", update->time_limit_ms > 0 ? json_thousandths(update->time_limit_ms) : json_null());
    return object;
}

cJSON *task_update_json(const char *attempt, const struct task_update *update)
{
    cJSON *order = limit_json(attempt, update), *signals = json_put(order, "signals", json_array());
    for (unsigned i = 0; i < update->signals.count; i++) {
        cJSON *item = json_append(signals, json_object());
        json_put(item, "number", json_integer(update->signals.items[i].number));
        json_put(item, "signal", json_text(units_signal_name(update->signals.items[i].signal)));
    }
    return order;
}

struct task_update *task_update_read(const cJSON *order)
{
    struct task_update *update = g_new0(struct task_update, 1);
    int64_t limit_ms = json_get_thousandths(order, "time_limit", 0);
    update->time_limit_ms = CLAMP(limit_ms, 0, UNITS_DURATION_MAX_MS);
    JSON_EACH(item, json_get(order, "signals")) {
        int64_t number = json_get_integer(item, "number", 0);
        int signal = 0;
        struct error ignored;
        units_parse_signal(json_get_text(item, "signal", ""), &signal, &ignored);
        if (number > task_signals_last_number(&update->signals) && number <= JSON_INTEGER_MAX)
            task_signals_add(&update->signals, number, signal);
    }
    return update;
}

cJSON *task_update_receipt_json(const char *attempt, const struct task_update *update)
{
    cJSON *receipt = limit_json(attempt, update);
    json_put(receipt, "last_signal", json_integer(task_signals_last_number(&update->signals)));
    return receipt;
}
