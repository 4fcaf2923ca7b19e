#include "oracle/world/command.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "service/model/core/kinds.h"

static const char *const RESOURCE_NAMES[] = {"cpu", "memory", "disk", "gpu", "fpga", "licence"};

static char *take(char **word, size_t skipped)
{
    char *taken = *word;
    for (; *word; word++)
        word[0] = word[1];
    return taken + skipped;
}

const char *command_text(struct command *command, const char *key)
{
    size_t length = strlen(key);
    for (char **word = command->words; *word; word++)
        if (strncmp(*word, key, length) == 0 && ((*word)[length] == '=' || (*word)[length] == '\0'))
            return take(word, length + ((*word)[length] == '='));
    return NULL;
}

char *command_prefixed(struct command *command, const char *prefix)
{
    for (char **word = command->words; *word; word++)
        if (g_str_has_prefix(*word, prefix))
            return take(word, strlen(prefix));
    return NULL;
}

bool command_flag(struct command *command, const char *key)
{
    return command_text(command, key) != NULL;
}

double command_number(struct command *command, const char *key, double absent)
{
    const char *text = command_text(command, key);
    return text ? g_ascii_strtod(text, NULL) : absent;
}

int64_t command_integer(struct command *command, const char *key, int64_t absent)
{
    const char *text = command_text(command, key);
    return text ? g_ascii_strtoll(text, NULL, 10) : absent;
}

int64_t command_parse_duration(struct command *command, const char *text)
{
    int64_t duration_ms = NEVER;
    struct error error;
    if (strcmp(text, "never") != 0 && !units_parse_duration(text, &duration_ms, &error))
        world_fail(command->world, "%s", error.message);
    return duration_ms;
}

int64_t command_duration(struct command *command, const char *key, int64_t absent_ms)
{
    const char *text = command_text(command, key);
    return text ? command_parse_duration(command, text) : absent_ms;
}

int command_choice(struct command *command, const char *key, const char *const *names)
{
    const char *text = command_text(command, key);
    int choice = text ? text_index(text, names) : 0;
    return choice >= 0 ? choice : world_fail(command->world, "'%s' is no %s", text, key);
}

static void set_amount(struct bound_setting *bound, int kind, const char *text)
{
    bool is_percent = g_str_has_suffix(text, "%");
    bool in_thousandths = is_percent || kind == RESOURCE_CPU || kind == RESOURCE_GPU;
    bound->named |= RESOURCE_BIT(kind);
    bound->percent |= is_percent ? RESOURCE_BIT(kind) : 0;
    bound->amounts.amount[kind] = llround(g_ascii_strtod(text, NULL) * (in_thousandths ? 1000 : 1));
}

struct bound_setting command_bound(struct command *command, const char *prefix)
{
    struct bound_setting bound = {0};
    const char *text = prefix ? command_text(command, prefix) : NULL;
    if (text) {
        for (int kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
            set_amount(&bound, kind, text);
        return bound;
    }
    struct kinds_draft draft = kinds_draft(command->model);
    struct error error;
    for (size_t index = 0; index < G_N_ELEMENTS(RESOURCE_NAMES); index++) {
        char key[64];
        g_snprintf(key, sizeof key, "%s%s%s", prefix ? prefix : "", prefix ? "." : "", RESOURCE_NAMES[index]);
        if ((text = command_text(command, key)))
            set_amount(&bound, kinds_draft_resolve(&draft, RESOURCE_NAMES[index], &error), text);
    }
    kinds_adopt(command->model, &draft);
    return bound;
}

struct resources command_resources(struct command *command)
{
    return command_bound(command, NULL).amounts;
}
