#include "cli/flags/command.h"

const struct flag *flag_group_flags(const struct flag_group *group)
{
    static GHashTable *made;
    if (!group->fields.table)
        return group->flags;
    if (!made)
        made = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(made, group))
        g_hash_table_insert(made, (void *)group, (void *)field_flags_make(&group->fields, group->flags));
    return g_hash_table_lookup(made, group);
}

static gboolean same_name(const void *one, const void *other)
{
    return g_str_equal(((const struct flag *)one)->name, ((const struct flag *)other)->name);
}

static void add_flags(GPtrArray *all, const struct flag *flags)
{
    for (; flags && flags->name; flags++)
        if (!g_ptr_array_find_with_equal_func(all, flags, same_name, NULL))
            g_ptr_array_add(all, (void *)flags);
}

GPtrArray *command_flags(const struct command *command)
{
    GPtrArray *all = g_ptr_array_new();
    add_flags(all, command->flags);
    for (int group = 0; group < COMMAND_GROUPS_MAX && command->groups[group]; group++)
        add_flags(all, flag_group_flags(command->groups[group]));
    return all;
}

const struct flag *command_find_flag(const struct command *command, const char *name)
{
    g_autoptr(GPtrArray) flags = command_flags(command);
    guint index;
    bool found = g_ptr_array_find_with_equal_func(flags, &(struct flag){.name = name}, same_name, &index);
    return found ? flags->pdata[index] : NULL;
}

char *flag_variable(const struct flag *flag)
{
    g_autofree char *upper = g_ascii_strup(flag->name, -1);
    return g_strconcat("BERTH_", g_strdelimit(upper, "-", '_'), NULL);
}
