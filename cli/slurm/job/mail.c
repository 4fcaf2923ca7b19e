#include "cli/slurm/job/mail.h"

#include "cli/text/terminal.h"

#include <string.h>

enum { AT_START = 1, AT_END = 2, AT_FAILURE = 4 };

static const char *const EVENT_NAMES[] = {"start", "end", "failure"};

static const struct {
    const char *name;
    unsigned events;
} TYPES[] = {
    {"BEGIN", AT_START},
    {"END", AT_END},
    {"FAIL", AT_FAILURE},
    {"ALL", AT_START | AT_END},
    {"INVALID_DEPEND", AT_FAILURE},
    {"TIME_LIMIT", AT_FAILURE},
    {"NONE"},
    {"REQUEUE"},
    {"STAGE_OUT"},
    {"ARRAY_TASKS"},
    {"TIME_LIMIT_50"},
    {"TIME_LIMIT_80"},
    {"TIME_LIMIT_90"},
};

/* As in Slurm, a word that is no type is passed over if another is one. */
static bool read_events(const char *text, unsigned *events, struct error *error)
{
    bool is_known = false;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        for (size_t index = 0; index < G_N_ELEMENTS(TYPES); index++) {
            if (g_ascii_strcasecmp(*word, TYPES[index].name) == 0) {
                *events |= TYPES[index].events;
                is_known = true;
            }
        }
    }
    return is_known || options_refuse("mail-type", error, "\"%s\" is none of BEGIN, END, FAIL, ALL and NONE", text);
}

/* For what is no address, the hook chooses the user's. */
static void add_entries(cJSON *notify, unsigned events, const char *address)
{
    for (size_t index = 0; index < G_N_ELEMENTS(EVENT_NAMES); index++) {
        if (!(events & 1U << index))
            continue;
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddStringToObject(entry, "hook", "mail");
        cJSON_AddStringToObject(entry, "on", EVENT_NAMES[index]);
        if (strchr(address, '@'))
            cJSON_AddStringToObject(entry, "to", address);
        cJSON_AddItemToArray(notify, entry);
    }
}

bool mail_add(cJSON *job, const struct options *options, struct error *error)
{
    g_autofree char *types = options_joined(options, "mail-type");
    unsigned events = 0;
    if (types && !read_events(types, &events, error))
        return false;
    if (!events)
        return true;
    const char *users = options_text(options, "mail-user");
    g_auto(GStrv) addresses = g_strsplit(users && *users ? users : " ", ",", -1);
    cJSON *notify = cJSON_AddArrayToObject(job, "notify");
    for (char **address = addresses; *address; address++)
        add_entries(notify, events, g_strstrip(*address));
    return true;
}

bool mail_give_up(cJSON *job, const struct error *error)
{
    if (!g_str_has_prefix(error->field, "notify") || !json_get(job, "notify"))
        return false;
    terminal_note("berth: no mail will be sent: %s", error->message);
    cJSON_DeleteItemFromObjectCaseSensitive(job, "notify");
    return true;
}
