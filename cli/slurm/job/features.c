#include "cli/slurm/job/features.h"

#include <string.h>

#define NAME "[^][()|&,!*=\\s]++"
#define FIRST NAME "(=" NAME ")?+"
#define ANY FIRST "(\\|" NAME ")*+"
#define TERM "(!?" FIRST "|\\(" ANY "\\)|\\[" ANY "\\])"

void features_constrain(cJSON *constraints, const char *label, const char *rule, char *const *values)
{
    cJSON *constraint = cJSON_CreateObject();
    cJSON_AddStringToObject(constraint, "label", label);
    cJSON_AddItemToObject(constraint, rule,
                          cJSON_CreateStringArray((const char *const *)values, (int)g_strv_length((char **)values)));
    cJSON_AddItemToArray(constraints, constraint);
}

bool features_read(const char *text, bool is_one_node, cJSON *constraints, struct error *error)
{
    if (*text && !g_regex_match_simple("^(" ANY "|" TERM "([&,]" TERM ")*+)\\z", text, 0, 0))
        return error_invalid(error, NULL, "Berth does not support \"%s\"; it takes forms such as a, a|b and (a|b)&c",
                             text);
    if (strchr(text, '[') && !is_one_node)
        return error_invalid(error, NULL, "Berth cannot choose one feature for all nodes; name one, or drop the [ ]");
    g_auto(GStrv) terms = g_strsplit_set(text, "&,", -1);
    for (char **term = terms; *term; term++) {
        bool is_negative = **term == '!';
        g_auto(GStrv) names = g_strsplit(g_strstrip(g_strdelimit(*term, "!()[]", ' ')), "|", -1);
        char *equals = strchr(names[0], '=');
        g_autofree char *label = equals ? g_strndup(names[0], (size_t)(equals - names[0])) : g_strdup(FEATURES_LABEL);
        if (equals)
            memmove(names[0], equals + 1, strlen(equals));
        features_constrain(constraints, label, is_negative ? "not_in" : "in", names);
    }
    return true;
}
