#include "service/model/core/resources.h"

#include "base/units.h"

resource_set resources_present(const struct resources *resources)
{
    resource_set present = 0;
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        present |= (resource_set)(resources->amount[kind] > 0) << kind;
    return present;
}

bool resources_are_within(const struct resources *resources, resource_set kinds, const struct resources *most)
{
    BITS_EACH(kind, kinds)
        if (resources->amount[kind] < 0 || (most && resources->amount[kind] > most->amount[kind]))
            return false;
    return true;
}

void resources_add(struct resources *total, const struct resources *each, int64_t times)
{
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        total->amount[kind] += each->amount[kind] * times;
}

void resources_describe(GString *out, const struct resource_kinds *kinds, unsigned kind, int64_t amount)
{
    char text[UNITS_TEXT_SIZE];
    if (kind == RESOURCE_CPU || kind == RESOURCE_GPU)
        g_string_append(out, units_format_thousandths(amount, text));
    else if (kind == RESOURCE_MEMORY || kind == RESOURCE_DISK)
        g_string_append(out, units_format_mib(amount, text));
    else
        g_string_append_printf(out, "%" G_GINT64_FORMAT, amount);
    g_string_append_printf(out, " %s", kinds->name[kind]);
}

void resources_encode(GString *out, unsigned tag, const struct resources *resources, resource_set kinds)
{
    size_t begun = codec_begin(out, tag);
    BITS_EACH(kind, kinds)
        codec_put_number(out, kind, resources->amount[kind]);
    codec_end(out, begun);
}

resource_set resources_decode(struct codec_reader *field, struct resources *resources, int64_t most)
{
    resource_set kinds = 0;
    *resources = (struct resources){0};
    struct codec_reader amount = codec_read(field->bytes);
    while (codec_next(&amount) && amount.tag < RESOURCE_KINDS_MAX) {
        resources->amount[amount.tag] = codec_number(&amount, 0, most);
        kinds |= RESOURCE_BIT(amount.tag);
    }
    field->damaged |= amount.damaged || amount.tag >= RESOURCE_KINDS_MAX;
    return kinds;
}
