#include "cli/flags/command.h"

#include "cli/flags/field_flags.h"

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

static const struct command *find_by_name(const char *name)
{
    for (const struct command_section *section = command_sections; section->commands; section++)
        for (const struct command *const *command = section->commands; *command; command++)
            if (g_str_equal((*command)->name, name) || g_strcmp0((*command)->alias, name) == 0)
                return *command;
    return NULL;
}

const struct command *command_find(char *const *words, int *used)
{
    if (!words[0])
        return NULL;
    g_autofree char *pair = words[1] ? g_strjoin(" ", words[0], words[1], NULL) : NULL;
    const struct command *command = pair ? find_by_name(pair) : NULL;
    *used = command ? 2 : 1;
    return command ? command : find_by_name(words[0]);
}

GPtrArray *command_list(void)
{
    GPtrArray *listed = g_ptr_array_new();
    for (const struct command_section *section = command_sections; section->commands; section++)
        for (const struct command *const *command = section->commands; section->title && *command; command++)
            g_ptr_array_add(listed, (void *)*command);
    return listed;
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
