#include "api/fields/amounts.h"

#include <math.h>
#include <string.h>

#include "api/fields/constraints.h"
#include "base/json/write.h"
#include "base/text.h"
#include "base/units.h"
#include "service/model/queue/demand.h"

enum { WHOLE = 1000, UNITS_MAX = 1000000 };

static const char *const built_in[] = {
    [RESOURCE_CPU] = "cpu", [RESOURCE_MEMORY] = "memory", [RESOURCE_DISK] = "disk", [RESOURCE_GPU] = "gpu", NULL};

/* As custom resources these would be accepted, and their job would wait for ever. Case is ignored. */
static const struct near_miss {
    const char *meant, *written[7];
} near_misses[] = {
    {"cpu", {"cpu", "cpus", "cores", "vcore", "vcores", "vcpu", "vcpus"}},
    {"memory", {"memory", "mem", "ram", "memory_mb", "memory-mb"}},
    {"disk", {"disk", "disks"}},
    {"gpu", {"gpu", "gpus"}},
};

static bool is_size(unsigned kind)
{
    return kind == RESOURCE_MEMORY || kind == RESOURCE_DISK;
}

static const char *name_meant_by(const char *name)
{
    for (const struct near_miss *miss = near_misses; miss < near_misses + G_N_ELEMENTS(near_misses); miss++)
        for (size_t index = 0; index < G_N_ELEMENTS(miss->written) && miss->written[index]; index++)
            if (g_ascii_strcasecmp(name, miss->written[index]) == 0)
                return miss->meant;
    /* Only this name is long enough for a slip not to be another word, as "tpu" is. */
    return text_distance(name, "memory") <= 1 ? "memory" : NULL;
}

static bool check_custom_name(const char *name, struct error *error)
{
    if (!text_is_name(name, TEXT_LABEL_MARKS) || strlen(name) > RESOURCE_NAME_MAX)
        return error_invalid(error, NULL, "a resource's name is 1 to %d letters, digits and marks among \"%s\"",
                             RESOURCE_NAME_MAX, TEXT_LABEL_MARKS);
    const char *meant = name_meant_by(name);
    if (meant)
        return error_invalid(error, NULL, "there is no resource \"%s\"; write \"%s\"", name, meant);
    if (g_ascii_strcasecmp(name, "ports") == 0)
        return error_invalid(error, NULL, "ports are not a resource; name them in the job's \"ports\"");
    if (g_ascii_strncasecmp(name, "gpu_", strlen("gpu_")) == 0)
        return error_invalid(error, NULL,
                             "names that start with \"gpu_\" are reserved; count devices in \"gpu\", and choose among "
                             "them with a constraint on a label such as \"gpu_model\"");
    return true;
}

static bool read_size(const cJSON *value, enum amounts_use use, int64_t *mib, struct error *error)
{
    enum units_rounding rounding = use == AMOUNTS_OF_TASK ? UNITS_ROUND_UP : UNITS_ROUND_DOWN;
    if (cJSON_IsNumber(value))
        return units_mib_from(value->valuedouble, rounding, mib, error);
    if (cJSON_IsString(value))
        return units_parse_mib(value->valuestring, rounding, mib, error);
    return json_refuse(value, error, "a size such as \"4Gi\"");
}

static bool read_thousandths(const cJSON *value, int64_t least, int64_t most, int64_t *amount, struct error *error)
{
    const struct json_field bounds = {.size = sizeof *amount, .least = least, .most = most};
    return json_read_thousandths(&bounds, value, amount, error);
}

static bool read_gpus(const cJSON *value, enum amounts_use use, int64_t *amount, struct error *error)
{
    int64_t most = use == AMOUNTS_OF_BOUND ? UNITS_MAX : GPU_DEVICES_MAX;
    if (!read_thousandths(value, 0, most * GPU_WHOLE, amount, error))
        return false;
    if (*amount % GPU_WHOLE == 0 || use == AMOUNTS_OF_BOUND)
        return true;
    if (use == AMOUNTS_OF_NODE)
        return json_refuse(value, error, "a whole number of devices");
    return *amount < GPU_WHOLE || json_refuse(value, error, "a share below 1, or a whole number of devices");
}

static bool read_count(const cJSON *value, int64_t *count, struct error *error)
{
    int64_t thousandths;
    if (!read_thousandths(value, 0, (int64_t)RESOURCE_AMOUNT_MAX * WHOLE, &thousandths, error) || thousandths % WHOLE)
        return json_refuse(value, error, "a whole number from 0 to %d", RESOURCE_AMOUNT_MAX);
    *count = thousandths / WHOLE;
    return true;
}

/* `kind` is -1 for any custom resource. */
static bool read_amount(const cJSON *value, int kind, enum amounts_use use, int64_t *amount, struct error *error)
{
    if (kind == RESOURCE_CPU)
        return read_thousandths(value, use == AMOUNTS_OF_TASK, (int64_t)UNITS_MAX * WHOLE, amount, error);
    if (kind == RESOURCE_GPU)
        return read_gpus(value, use, amount, error);
    return kind < 0 ? read_count(value, amount, error) : read_size(value, use, amount, error);
}

static bool is_percentage(const cJSON *value, enum amounts_use use)
{
    return use == AMOUNTS_OF_BOUND && cJSON_IsString(value) && g_str_has_suffix(value->valuestring, "%");
}

static bool read_percentage(const cJSON *value, int64_t *parts, struct error *error)
{
    G_STATIC_ASSERT(PERCENT_WHOLE == 100 * WHOLE);
    g_autofree char *number = g_strndup(value->valuestring, strlen(value->valuestring) - 1);
    if (units_is_bare_number(number) && units_parse_thousandths(number, parts, error) && *parts <= PERCENT_WHOLE)
        return true;
    return json_refuse(value, error, "a percentage from \"0%%\" to \"100%%\", with at most three decimals");
}

static bool read_member(const cJSON *member, enum amounts_use use, struct kinds_draft *kinds,
                        struct bound_setting *amounts, struct error *error)
{
    int kind = text_index(member->string, built_in);
    int64_t amount = 0;
    bool percentage = is_percentage(member, use);
    if (kind < 0 && !check_custom_name(member->string, error))
        return false;
    if (cJSON_IsNull(member))
        return true;
    if (percentage ? !read_percentage(member, &amount, error) : !read_amount(member, kind, use, &amount, error))
        return false;
    if (kind < 0) {
        /* None of an unknown resource says nothing, except as a bound, so it takes up no kind. */
        if (amount == 0 && use != AMOUNTS_OF_BOUND && kinds_find(&kinds->kinds, member->string) < 0)
            return true;
        kind = kinds_draft_resolve(kinds, member->string, error);
        if (kind < 0)
            return false;
    }
    amounts->amounts.amount[kind] = amount;
    amounts->named |= RESOURCE_BIT(kind);
    amounts->percent |= percentage ? RESOURCE_BIT(kind) : 0;
    return true;
}

static bool refuse_shape(const cJSON *value, enum amounts_use use, struct error *error)
{
    return json_refuse(value, error, "%san object such as {\"cpu\": 2, \"memory\": \"4Gi\"}",
                       use == AMOUNTS_OF_BOUND ? "a percentage such as \"25%\", or " : "");
}

static bool read_member_of_job(const cJSON *member, const struct resource_kinds *kinds, struct job_spec *spec,
                               struct error *error)
{
    int kind = text_index(member->string, built_in);
    int64_t amount = 0;
    if (kind < 0 && !check_custom_name(member->string, error))
        return false;
    if (cJSON_IsNull(member))
        return true;
    if (!read_amount(member, kind, AMOUNTS_OF_TASK, &amount, error))
        return false;
    if (kind < 0) {
        kind = kinds_find(kinds, member->string);
        if (!constraints_set_unoffered(spec, member->string, kind < 0 ? amount : 0, error))
            return false;
    }
    if (kind >= 0)
        spec->resources.amount[kind] = amount;
    return true;
}

bool amounts_read_of_job(const cJSON *value, const struct resource_kinds *kinds, struct job_spec *spec,
                         struct error *error)
{
    if (!cJSON_IsObject(value))
        return refuse_shape(value, AMOUNTS_OF_TASK, error);
    JSON_EACH(member, value)
        if (!read_member_of_job(member, kinds, spec, error))
            return json_blame(value, member, error);
    return true;
}

bool amounts_read(const cJSON *value, enum amounts_use use, struct kinds_draft *kinds, struct bound_setting *amounts,
                  struct error *error)
{
    if (is_percentage(value, use)) {
        int64_t parts = 0;
        if (!read_percentage(value, &parts, error))
            return false;
        amounts->named = amounts->percent = RESOURCES_ALL;
        BITS_EACH(kind, RESOURCES_ALL)
            amounts->amounts.amount[kind] = parts;
        return true;
    }
    if (!cJSON_IsObject(value))
        return refuse_shape(value, use, error);
    JSON_EACH(member, value)
        if (!read_member(member, use, kinds, amounts, error))
            return json_blame(value, member, error);
    return true;
}

enum { ALWAYS_SHOWN = 1 << RESOURCE_CPU | 1 << RESOURCE_MEMORY | 1 << RESOURCE_GPU };

static bool is_in_thousandths(unsigned kind)
{
    return kind == RESOURCE_CPU || kind == RESOURCE_GPU;
}

static cJSON *amount_json(unsigned kind, wide_amount amount)
{
    bool in_thousandths = is_in_thousandths(kind);
    amount *= is_size(kind) ? UNITS_MIB : 1;
    if (amount > INT64_MAX)
        return cJSON_CreateNumber((double)amount / (in_thousandths ? WHOLE : 1));
    return in_thousandths ? json_thousandths((int64_t)amount) : json_integer((int64_t)amount);
}

static void put_kind(cJSON *object, const struct resource_kinds *kinds, unsigned kind, cJSON *value)
{
    if (kind < RESOURCE_FIRST_CUSTOM)
        json_put(object, built_in[kind], value);
    else
        json_put_copy(object, kinds->name[kind], value);
}

static cJSON *wide_json(const struct resource_kinds *kinds, const wide_amount amounts[RESOURCE_KINDS_MAX],
                        resource_set also)
{
    cJSON *object = json_object();
    also |= ALWAYS_SHOWN;
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        if (amounts[kind] > 0 || also & RESOURCE_BIT(kind))
            put_kind(object, kinds, kind, amount_json(kind, amounts[kind]));
    return object;
}

cJSON *amounts_json(const struct resource_kinds *kinds, const struct resources *resources, resource_set also)
{
    wide_amount amounts[RESOURCE_KINDS_MAX];
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        amounts[kind] = resources->amount[kind];
    return wide_json(kinds, amounts, also);
}

void amounts_print_request(GString *out, const struct resource_kinds *kinds, const struct request *request)
{
    json_print_open(out, '{');
    BITS_EACH(kind, request->asked | ALWAYS_SHOWN) {
        int64_t amount = request->resources.amount[kind];
        if (kind < RESOURCE_FIRST_CUSTOM)
            json_key(out, built_in[kind]);
        else
            json_any_key(out, kinds->name[kind]);
        if (is_in_thousandths(kind))
            json_print_thousandths(out, amount);
        else
            json_print_integer(out, amount * (is_size(kind) ? UNITS_MIB : 1));
    }
    for (uint32_t index = 0; index < request->unoffered_count; index++)
        json_print_integer(json_any_key(out, request_unoffered(request, index)->label),
                           request_unoffered(request, index)->limit);
    json_print_close(out, '}');
}

cJSON *amounts_demand_json(const struct resource_kinds *kinds, const struct queue *queue, resource_set also)
{
    wide_amount demand[RESOURCE_KINDS_MAX];
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        demand[kind] = queue_demand(queue, kind);
    cJSON *object = wide_json(kinds, demand, also);
    g_autoptr(GTree) unoffered = queue_unoffered_demand(queue, kinds);
    for (GTreeNode *entry = g_tree_node_first(unoffered); entry; entry = g_tree_node_next(entry))
        json_put_copy(object, g_tree_node_key(entry),
                      amount_json(RESOURCE_FIRST_CUSTOM, *(const wide_amount *)g_tree_node_value(entry)));
    return object;
}

cJSON *amounts_mean_json(const struct resource_kinds *kinds, const double means[RESOURCE_KINDS_MAX], resource_set also)
{
    struct resources rounded = {0};
    for (unsigned kind = 0; kind < RESOURCE_FIRST_CUSTOM; kind++)
        rounded.amount[kind] = llround(MIN(means[kind], (double)BOUND_AMOUNT_MAX));
    cJSON *object = amounts_json(kinds, &rounded, also & (RESOURCE_BIT(RESOURCE_FIRST_CUSTOM) - 1));
    for (unsigned kind = RESOURCE_FIRST_CUSTOM; kind < RESOURCE_KINDS_MAX; kind++) {
        int64_t thousandths = llround(MIN(means[kind] * WHOLE, (double)BOUND_AMOUNT_MAX));
        if (kinds->name[kind][0] && (thousandths > 0 || also & RESOURCE_BIT(kind)))
            put_kind(object, kinds, kind, json_thousandths(thousandths));
    }
    return object;
}

static cJSON *percentage_json(int64_t parts)
{
    char text[UNITS_TEXT_SIZE];
    units_format_thousandths(parts, text);
    g_strlcat(text, "%", sizeof text);
    return json_text(text);
}

/* Sixteen equal percentages, named one by one, mean the same. */
static bool is_one_percentage(const struct bound_setting *setting)
{
    bool equal = setting->percent == RESOURCES_ALL;
    BITS_EACH(kind, setting->percent)
        equal &= setting->amounts.amount[kind] == setting->amounts.amount[0];
    return equal;
}

cJSON *amounts_setting_json(const struct resource_kinds *kinds, const struct bound_setting *setting)
{
    if (!setting->named)
        return json_null();
    if (is_one_percentage(setting))
        return percentage_json(setting->amounts.amount[0]);
    cJSON *object = json_object();
    BITS_EACH(kind, setting->named) {
        int64_t amount = setting->amounts.amount[kind];
        if (kinds->name[kind][0])
            put_kind(object, kinds, kind,
                     setting->percent & RESOURCE_BIT(kind) ? percentage_json(amount) : amount_json(kind, amount));
    }
    return object;
}

cJSON *amounts_bound_json(const struct resource_kinds *kinds, const struct bound *bound)
{
    return amounts_setting_json(kinds, &(struct bound_setting){.named = bound->named, .amounts = bound->amounts});
}

bool amounts_read_devices(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                          struct error *error)
{
    static const struct json_field any = {0}, number = {.size = sizeof(int), .most = GPU_DEVICES_MAX - 1};
    uint64_t *devices = place;
    *devices = 0;
    if (!json_read_array(&any, value, &value, error))
        return false;
    JSON_EACH(item, value) {
        int device;
        if (!json_read_integer(&number, item, &device, error))
            return json_blame(value, item, error);
        *devices |= UINT64_C(1) << device;
    }
    return true;
}

cJSON *amounts_devices_json(uint64_t devices)
{
    cJSON *numbers = json_array();
    BITS_EACH(device, devices)
        json_append(numbers, json_integer((int64_t)device));
    return numbers;
}

cJSON *amounts_time_json(int64_t wall_ms)
{
    return json_time(wall_ms == NEVER ? 0 : wall_ms);
}
