#include "cli/slurm/job/dependency.h"

#include <string.h>

static const struct type {
    const char *name, *on;
    bool pairs;
} TYPES[] = {
    /* The first is the default. There are no burst buffers to wait for. */
    {"afterany", "end"},          {"afterburstbuffer", "end"}, {"afterok", "success"},
    {"afternotok", "no_success"}, {"after", "start"},          {"aftercorr", "success", true},
};

/* "12", "12_3" or "12_*"; after a start, with "+MINUTES". */
static bool add_job(cJSON *after, const struct type *type, const char *text, bool is_array, struct error *error)
{
    bool may_delay = g_str_equal(type->on, "start");
    if (!g_regex_match_simple("^\\d{1,15}(_(\\d{1,10}|\\*))?(\\+\\d{1,7})?\\z", text, 0, 0) ||
        (!may_delay && strchr(text, '+')))
        return error_invalid(error, NULL, "\"%s\" is not a job's id, such as 12 or 12_3%s", text,
                             *text ? "" : ": did its submission fail?");
    g_autofree char *id = g_strndup(text, strcspn(text, strchr(text, '*') ? "_" : "+"));
    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "job", g_strdelimit(id, "_", '.'));
    cJSON_AddStringToObject(item, "on", type->on);
    if (type->pairs && is_array && !strchr(id, '.'))
        cJSON_AddTrueToObject(item, "each");
    if (strchr(text, '+'))
        cJSON_AddNumberToObject(item, "delay", 60 * g_ascii_strtod(strchr(text, '+'), NULL));
    cJSON_AddItemToArray(after, item);
    return true;
}

static bool add_clause(cJSON *after, const char *clause, bool is_array, struct error *error)
{
    g_auto(GStrv) words = g_strsplit(clause, ":", -1);
    bool is_bare = g_ascii_isdigit(*clause);
    const struct type *type = is_bare ? TYPES : NULL;
    for (size_t index = 0; *words && words[1] && index < G_N_ELEMENTS(TYPES); index++)
        if (g_ascii_strcasecmp(*words, TYPES[index].name) == 0)
            type = &TYPES[index];
    if (!type)
        return error_invalid(error, NULL,
                             "\"%s\" is not singleton, nor after, afterok, afternotok, afterany or aftercorr with the "
                             "ids of jobs, as in afterok:12:13",
                             clause);
    for (char **id = words + !is_bare; *id; id++)
        if (!add_job(after, type, *id, is_array, error))
            return false;
    return true;
}

bool dependency_add(cJSON *job, const char *text, bool is_array, struct error *error)
{
    if (strchr(text, '?') && (strchr(text, ',') || strcasestr(text, "singleton")))
        return error_invalid(error, NULL, "a list with \"?\" can have no \",\" and no singleton");
    if (strchr(text, '?'))
        cJSON_AddTrueToObject(job, "after_any");
    cJSON *after = cJSON_AddArrayToObject(job, "after");
    g_auto(GStrv) clauses = g_strsplit_set(g_str_equal(text, "0") ? "" : text, ",?", -1);
    for (char **clause = clauses; *clause; clause++) {
        if (g_ascii_strcasecmp(*clause, "singleton") != 0) {
            if (!add_clause(after, *clause, is_array, error))
                return false;
        } else if (!json_get(job, "singleton")) {
            cJSON_AddTrueToObject(job, "singleton");
        }
    }
    return true;
}
