#include "cli/flags/field_flags.h"

#include "base/units.h"
#include "cli/flags/encode.h"

/* The members of struct flag that follow from a row's type. A boolean has none, as it is a switch. */
static const struct {
    const char *value;
    flag_encoder *encode;
    bool repeats;
} TYPES[] = {
    [FIELD_INTEGER] = {"N", encode_number},
    [FIELD_DURATION] = {"DURATION", encode_duration},
    [FIELD_CHOICE] = {"WORD"},
    [FIELD_SIGNAL] = {"SIGNAL"},
    [FIELD_DEVICES] = {"N,...", encode_numbers},
    [FIELD_BYTE_LIMIT] = {"SIZE", encode_byte_limit},
    [FIELD_REAL] = {"N", encode_number},
    [FIELD_TEXT] = {"TEXT"},
    [FIELD_PATH] = {"PATH"},
    [FIELD_TEXTS] = {"TEXT,...", encode_list, true},
    [FIELD_PORTS] = {"NAME", encode_list, true},
    [FIELD_OUTCOMES] = {"time_limit,CODE,...", encode_outcomes, true},
    [FIELD_NOTIFY] = {"HOOK[:ON[:ADDRESS]]", encode_notify, true},
    [FIELD_LABELS] = {"KEY=VALUE", encode_pair, true},
    [FIELD_VARIABLES] = {"NAME[=VALUE]", encode_variable, true},
    [FIELD_USERS] = {"USER,...", encode_users},
    [FIELD_COMMAND] = {"TEXT"},
    [FIELD_WEIGHTS] = {"USER=N,...", encode_weights},
    [FIELD_BOUND] = {"RESOURCES", encode_resources},
    [FIELD_RESOURCES] = {"RESOURCES", encode_resources},
};

/* What is worth saying of the default, or NULL. */
static const char *default_of(const struct field *field, char text[UNITS_TEXT_SIZE])
{
    if (field->type == FIELD_BOOL)
        return field->initial == true ? "true; =false turns it off" : NULL;
    if (field->type == FIELD_SIGNAL)
        return units_signal_name((int)field->initial);
    bool is_finite = field->initial > 0 && field->initial != NEVER;
    return field->type == FIELD_DURATION && is_finite ? units_format_duration(field->initial, text) : NULL;
}

static char *help_of(const struct field *field, bool is_change)
{
    char text[UNITS_TEXT_SIZE];
    const char *initial = is_change ? NULL : default_of(field, text);
    if (initial)
        return g_strdup_printf("%s (default %s)", field->help, initial);
    if (is_change && field->traits & FIELD_CHANGES_IN_SERVICE)
        return g_strdup_printf("For a service: %c%s", g_ascii_tolower(field->help[0]), field->help + 1);
    return g_strconcat(field->help, is_change && field->traits & FIELD_NULLABLE ? ", or none" : "", NULL);
}

static struct flag flag_of(const struct field *field, bool is_change)
{
    bool can_be_none = is_change && field->type == FIELD_TEXT && field->traits & FIELD_NULLABLE;
    return (struct flag){
        .name = g_strdelimit(g_strdup(field->flag ? field->flag : field->name), "_.", '-'),
        .value = field->value ? field->value : TYPES[field->type].value,
        .help = help_of(field, is_change),
        .field = field->name,
        .encode = can_be_none ? encode_word : TYPES[field->type].encode,
        .choices = field->choices,
        .letter = field->letter,
        .repeats = TYPES[field->type].repeats,
    };
}

/* Whether a handwritten flag stands for the field, or for a member of it. */
static bool stands_for(const struct flag *flag, const struct field *field)
{
    const char *name = flag->field ? flag->field : flag->name;
    size_t length = strlen(field->name);
    return strncmp(name, field->name, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

static bool needs_flag(const struct field *field, const struct field_flags *wanted)
{
    return field->type != FIELD_OWN_CODE && field->type != FIELD_GROUP && !(field->traits & FIELD_NO_FLAG) &&
           g_strcmp0(field->name, wanted->without) != 0;
}

const struct flag *field_flags_make(const struct field_flags *wanted, const struct flag *own)
{
    GArray *flags = g_array_new(TRUE, TRUE, sizeof(struct flag));
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    FIELDS_EACH(field, wanted->table) {
        if (wanted->is_change && !(field->traits & (FIELD_CHANGES | FIELD_CHANGES_IN_SERVICE)))
            continue;
        bool has_own = false;
        for (const struct flag *flag = own; flag && flag->name; flag++) {
            if (stands_for(flag, field) && g_hash_table_add(placed, (void *)flag)) {
                g_array_append_val(flags, *flag);
                has_own = true;
            }
        }
        if (!has_own && needs_flag(field, wanted)) {
            struct flag flag = flag_of(field, wanted->is_change);
            g_array_append_val(flags, flag);
        }
    }
    for (const struct flag *flag = own; flag && flag->name; flag++)
        if (!g_hash_table_contains(placed, flag))
            g_array_append_val(flags, *flag);
    return (const struct flag *)(void *)g_array_free(flags, FALSE);
}
