#include "cli/slurm/rows/filter.h"

#include "cli/slurm/hostlist.h"
#include "cli/slurm/rows/values.h"

#include <pwd.h>
#include <string.h>

/* The user that a server's own admin token acts as. */
#define ADMIN_USER "admin"

struct clause {
    row_value *value;
    char **wanted;
};

static struct value no_value(const struct row *row)
{
    (void)row;
    return value_text(NULL);
}

static const struct criterion {
    const char *option;
    row_value *value;
    const char *needs, *parameter;
} CRITERIA[] = {
    {"name", row_name, ",name", "name"},
    {"partition", row_partition, "", "queue"},
    {"account", row_account, ",labels"},
    {"qos", row_qos, ",labels"},
    {"wckey", row_wckey, ",labels"},
    {"licenses", row_licenses, ",labels"},
    {"constraints", row_features, ",labels"},
    {"reason", row_reason, ""},
    {"group", row_group, ""},
    {"reservation", no_value, ""},
};

static void clear_clause(void *clause)
{
    g_strfreev(((struct clause *)clause)->wanted);
}

/* A name may have commas of its own, so the whole list is one choice too. */
static void add_clause(struct filter *filter, struct fetch *fetch, const struct criterion *criterion, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    g_autoptr(GStrvBuilder) wanted = g_strv_builder_new();
    g_strv_builder_addv(wanted, (const char **)items);
    g_strv_builder_add(wanted, list);
    g_array_append_vals(filter->clauses, &(struct clause){criterion->value, g_strv_builder_end(wanted)}, 1);
    g_string_append(fetch->needs, criterion->needs);
    if (criterion->parameter && !strchr(list, ',')) {
        g_string_append_printf(fetch->filters, "&%s=", criterion->parameter);
        g_string_append_uri_escaped(fetch->filters, list, NULL, FALSE);
    }
}

static const char *name_of_user(const char *text)
{
    guint64 uid;
    const struct passwd *account =
        g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &uid, NULL) ? getpwuid((uid_t)uid) : NULL;
    return account ? account->pw_name : text;
}

/* Whoever holds the admin token submits as its user, and looks for those jobs under their own login. */
static bool read_users(struct filter *filter, struct fetch *fetch, bool is_own, struct error *error)
{
    const struct options *options = fetch->call->options;
    g_autofree char *given = options_joined(options, "user");
    g_auto(GStrv) names = g_strsplit(given ? given : "", ",", -1);
    g_autofree char *login = g_strdup(g_get_user_name());
    g_autoptr(GString) users = g_string_new(NULL);
    bool has_login = false, is_me = options_find(options, "me");
    for (char **name = names; *name; name++) {
        g_string_append_printf(users, ",%s", name_of_user(*name));
        has_login |= g_str_equal(name_of_user(*name), login);
    }
    is_own &= !given;
    g_autoptr(cJSON) caller = NULL;
    if ((is_me || is_own || has_login) && !(caller = remote_get(fetch->call->remote, "/v1/whoami", error)))
        return false;
    const char *self = json_get_text(caller, "user", "");
    is_me |= is_own && !g_str_equal(json_get_text(caller, "role", ""), "admin");
    if (is_me || (has_login && g_str_equal(self, ADMIN_USER)))
        g_string_append_printf(users, ",%s", self);
    if (given || users->len > 0)
        add_clause(filter, fetch, &(struct criterion){"user", row_user, "", "user"}, users->str + (users->len > 0));
    return true;
}

static bool read_hosts(struct filter *filter, const char *list, struct error *error)
{
    g_autofree char *file = NULL;
    if (strchr(list, '/') && !g_file_get_contents(list, &file, NULL, NULL))
        return options_refuse("nodelist", error, "cannot read %s", list);
    g_auto(GStrv) hosts = hostlist_expand(file ? file : list, error);
    if (!hosts)
        return options_blame("nodelist", error);
    filter->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **host = hosts; *host; host++)
        g_hash_table_add(filter->hosts, g_str_equal(*host, "localhost")
                                            ? g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."))
                                            : g_strdup(*host));
    return true;
}

bool filter_read(struct filter *filter, struct fetch *fetch, bool is_own, struct error *error)
{
    const struct options *options = fetch->call->options;
    *filter = (struct filter){g_array_new(FALSE, FALSE, sizeof(struct clause))};
    g_array_set_clear_func(filter->clauses, clear_clause);
    for (const struct criterion *criterion = CRITERIA; criterion < CRITERIA + G_N_ELEMENTS(CRITERIA); criterion++) {
        g_autofree char *list = options_joined(options, criterion->option);
        if (list)
            add_clause(filter, fetch, criterion, list);
    }
    g_autofree char *hosts = options_joined(options, "nodelist");
    return (!hosts || read_hosts(filter, hosts, error)) && read_users(filter, fetch, is_own, error);
}

void filter_clear(struct filter *filter)
{
    g_clear_pointer(&filter->clauses, g_array_unref);
    g_clear_pointer(&filter->hosts, g_hash_table_unref);
}

bool filter_is_empty(const struct filter *filter)
{
    return filter->clauses->len == 0 && !filter->hosts;
}

bool filter_passes(const struct filter *filter, const struct row *row)
{
    for (guint index = 0; filter->clauses && index < filter->clauses->len; index++) {
        const struct clause *clause = &g_array_index(filter->clauses, struct clause, index);
        struct value value = clause->value(row);
        bool is_wanted = value.text && g_strv_contains((const char *const *)clause->wanted, value.text);
        value_clear(&value);
        if (!is_wanted)
            return false;
    }
    for (size_t index = 0; filter->hosts && index < row->host_count; index++)
        if (g_hash_table_contains(filter->hosts, row->hosts[index]))
            return true;
    return !filter->hosts;
}
