#include "cli/flags/invocation.h"

#include "base/client/client.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

static void clear_setting(void *setting)
{
    g_free(((struct setting *)setting)->text);
}

static bool check_value(const struct setting *setting, struct error *error)
{
    if (!setting->text[0] && setting->flag->value &&
        text_index(setting->flag->value, (const char *[]){"FILE", "DIR", "URL", NULL}) >= 0) {
        flag_misuse(error, "the %s is empty; is a shell variable unset?", setting->flag->value);
        return invocation_blame(setting, error);
    }
    const char *const *choices =
        setting->flag->value ? setting->flag->choices : (const char *[]){"true", "false", NULL};
    if (!choices || text_index(setting->text, choices) >= 0)
        return true;
    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    flag_misuse(error, "\"%s\" is not one of %s", setting->text, listed);
    return invocation_blame(setting, error);
}

static bool add_setting(struct invocation *invocation, const struct flag *flag, const char *text, int source,
                        struct error *error)
{
    const struct setting *earlier = flag->repeats ? NULL : invocation_setting(invocation, flag->name);
    if (earlier)
        g_array_remove_index(invocation->settings, earlier - &g_array_index(invocation->settings, struct setting, 0));
    struct setting setting = {flag, g_strdup(text), source};
    g_array_append_val(invocation->settings, setting);
    return check_value(&setting, error);
}

static bool refuse_flag(const struct command *command, const char *written, struct error *error)
{
    g_autoptr(GPtrArray) flags = command_flags(command);
    const char *name = written + strspn(written, "-"), *nearest = NULL;
    unsigned least = 1 + MIN(3, strlen(name) / 2);
    for (guint index = 0; index < flags->len && name[0] && name[1]; index++) {
        const char *known = ((const struct flag *)flags->pdata[index])->name;
        bool overlaps = g_str_has_prefix(known, name) || g_str_has_prefix(name, known);
        unsigned distance = MIN(text_distance(name, known), overlaps ? 1 : least);
        if (distance < least) {
            least = distance;
            nearest = known;
        }
    }
    if (nearest)
        return flag_misuse(error, "unknown flag %s; did you mean --%s?", written, nearest);
    return flag_misuse(error, "unknown flag %s", written);
}

static const struct flag *find_letter(const struct command *command, char letter)
{
    g_autoptr(GPtrArray) flags = command_flags(command);
    for (guint index = 0; index < flags->len; index++)
        if (((const struct flag *)flags->pdata[index])->letter == letter)
            return flags->pdata[index];
    return NULL;
}

/* `attached` is the value written in the same word, if any; otherwise the flag may take the word after `*word`. */
static bool take_value(struct invocation *invocation, const struct flag *flag, char *attached, char ***word,
                       struct error *error)
{
    if (!attached && flag->value && (!(*word)[1] || g_str_has_prefix((*word)[1], "--")))
        return flag_misuse(error, "--%s needs a value: --%s %s", flag->name, flag->name, flag->value);
    char *text = attached ? attached : flag->value ? *++*word : NULL;
    bool added = add_setting(invocation, flag, text ? text : "true", SETTING_FROM_FLAG, error);
    if (text && flag->secret)
        memset(text, '*', strlen(text));
    return added;
}

static bool read_flag(struct invocation *invocation, char ***word, struct error *error)
{
    char *text = **word, *equals = strchr(text, '=');
    g_autofree char *written = g_strndup(text, strcspn(text, "="));
    if (text[1] == '-') {
        const struct flag *flag = command_find_flag(invocation->command, written + 2);
        return flag ? take_value(invocation, flag, equals ? equals + 1 : NULL, word, error)
                    : refuse_flag(invocation->command, written, error);
    }
    if (command_find_flag(invocation->command, written + 1))
        return refuse_flag(invocation->command, written, error);
    for (char *letter = text + 1; *letter; letter++) {
        const struct flag *flag = find_letter(invocation->command, *letter);
        if (!flag)
            return refuse_flag(invocation->command, written, error);
        if (flag->value)
            return take_value(invocation, flag, letter[1] ? letter + 1 + (letter[1] == '=') : NULL, word, error);
        if (!take_value(invocation, flag, NULL, word, error))
            return false;
    }
    return true;
}

static bool read_words(struct invocation *invocation, char **words, struct error *error)
{
    bool flags_ended = false;
    for (char **word = words; *word; word++) {
        if (flags_ended || (*word)[0] != '-' || !(*word)[1]) {
            invocation->operands[invocation->operand_count++] = *word;
            flags_ended |= invocation->command->flags_end_at_operand;
        } else if (g_str_equal(*word, "--")) {
            flags_ended = true;
            invocation->dashes_at = invocation->operand_count;
        } else if (g_str_equal(*word, "--help") || g_str_equal(*word, "-h")) {
            invocation->wants_help = true;
            return true;
        } else if (!read_flag(invocation, &word, error)) {
            return false;
        }
    }
    return true;
}

/* An empty variable counts as unset. One that stands for a flag that repeats holds its values between commas. */
static bool fill_in(struct invocation *invocation, const struct flag *flag, struct error *error)
{
    g_autofree char *variable = flag_variable(flag);
    const char *text = flag->from_environment ? g_getenv(variable) : NULL;
    if (!text || !text[0])
        return !flag->fallback || add_setting(invocation, flag, flag->fallback, SETTING_FROM_FALLBACK, error);
    g_auto(GStrv) values = g_strsplit(text, ",", flag->repeats ? -1 : 1);
    for (char **value = values; *value; value++)
        if (!add_setting(invocation, flag, *value, SETTING_FROM_ENVIRONMENT, error))
            return false;
    return true;
}

static bool check_operands(const struct invocation *invocation, struct error *error)
{
    const char *form = invocation->command->operands;
    g_auto(GStrv) names = g_strsplit(form ? form : "", " ", -1);
    int least = 0, most = 0;
    for (char **name = names; *name; name++) {
        const char *bracket = strrchr(*name, ']');
        least += g_ascii_isalpha(bracket ? bracket[1] : **name);
        most += g_strrstr(*name, "...") ? G_MAXINT / 4 : 1;
    }
    least -= form && strchr(form, '|') && !g_str_has_suffix(form, "]");
    if (invocation->operand_count < least)
        return flag_misuse(error, "berth %s needs %s", invocation->command->name, form);
    if (invocation->operand_count > most)
        return flag_misuse(error, "unexpected \"%s\": berth %s takes %s", invocation->operands[most],
                           invocation->command->name, form ? form : "only flags");
    int own = invocation->dashes_at >= 0 ? invocation->dashes_at : invocation->operand_count;
    for (int index = 0; index < own && !invocation->command->flags_end_at_operand; index++)
        if (!invocation->operands[index][0])
            return flag_misuse(error, "berth %s takes %s, and got an empty word; is a shell variable unset?",
                               invocation->command->name, form);
    return true;
}

bool invocation_parse(struct invocation *invocation, const struct command *command, char **words, struct error *error)
{
    *invocation = (struct invocation){
        .command = command,
        .dashes_at = -1,
        .settings = g_array_new(FALSE, FALSE, sizeof(struct setting)),
        .operands = g_new0(char *, g_strv_length(words) + 1),
    };
    g_array_set_clear_func(invocation->settings, clear_setting);
    if (!read_words(invocation, words, error))
        return false;
    if (invocation->wants_help)
        return true;
    g_autoptr(GPtrArray) flags = command_flags(command);
    for (guint index = 0; index < flags->len; index++) {
        const struct flag *flag = flags->pdata[index];
        if (!invocation_setting(invocation, flag->name) && !fill_in(invocation, flag, error))
            return false;
    }
    return check_operands(invocation, error);
}

void invocation_release(struct invocation *invocation)
{
    g_array_unref(invocation->settings);
    g_free(invocation->operands);
    client_free(invocation->client);
}

const struct setting *invocation_setting(const struct invocation *invocation, const char *name)
{
    for (guint index = 0; index < invocation->settings->len; index++) {
        const struct setting *setting = &g_array_index(invocation->settings, struct setting, index);
        if (g_str_equal(setting->flag->name, name))
            return setting;
    }
    return NULL;
}

const char *invocation_text(const struct invocation *invocation, const char *name)
{
    const struct setting *setting = invocation_setting(invocation, name);
    return setting ? setting->text : NULL;
}

bool invocation_switch(const struct invocation *invocation, const char *name)
{
    return g_strcmp0(invocation_text(invocation, name), "true") == 0;
}

char **invocation_texts(const struct invocation *invocation, const char *name)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (guint index = 0; index < invocation->settings->len; index++) {
        const struct setting *setting = &g_array_index(invocation->settings, struct setting, index);
        if (g_str_equal(setting->flag->name, name))
            g_strv_builder_add(texts, setting->text);
    }
    return g_strv_builder_end(texts);
}

bool invocation_integer(const struct invocation *invocation, const char *name, int64_t least, int64_t most,
                        int64_t *result, struct error *error)
{
    const struct setting *setting = invocation_setting(invocation, name);
    if (!setting || g_ascii_string_to_signed(setting->text, 10, least, most, result, NULL))
        return true;
    flag_misuse(error, "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, setting->text, least, most);
    return invocation_blame(setting, error);
}

bool invocation_duration(const struct invocation *invocation, const char *name, int64_t *result_ms, struct error *error)
{
    const struct setting *setting = invocation_setting(invocation, name);
    if (!setting || units_parse_duration(setting->text, result_ms, error))
        return true;
    error->code = "usage";
    return invocation_blame(setting, error);
}

bool invocation_blame(const struct setting *setting, struct error *error)
{
    g_autofree char *variable = flag_variable(setting->flag);
    if (setting->source == SETTING_FROM_ENVIRONMENT)
        g_strlcpy(error->field, variable, sizeof error->field);
    else
        g_snprintf(error->field, sizeof error->field, "--%s", setting->flag->name);
    return false;
}
