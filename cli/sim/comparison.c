#include "cli/sim/comparison.h"

#include "base/text.h"

static const GArray *groups_of(const struct trial *trial, bool of_users)
{
    return of_users ? trial->summary.users : trial->summary.queues;
}

GArray *comparison_rows(const struct comparison *comparison, bool of_users, guint most)
{
    GHashTable *by_name[POLICIES_MAX];
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t side = 0; side < comparison->count; side++) {
        const GArray *groups = groups_of(&comparison->trials[side], of_users);
        by_name[side] = g_hash_table_new(text_hash, g_str_equal);
        for (guint at = 0; at < groups->len; at++) {
            struct summary_group *group = &g_array_index(groups, struct summary_group, at);
            g_hash_table_insert(by_name[side], (gpointer)group->name, group);
            if (side == 0 || !g_hash_table_contains(by_name[0], group->name))
                g_ptr_array_add(names, (gpointer)group->name);
        }
    }
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct comparison_row));
    for (guint at = 0; at < MIN(names->len, most); at++) {
        for (size_t side = 0; side < comparison->count; side++) {
            struct comparison_row row = {comparison->trials[side].policy,
                                         g_hash_table_lookup(by_name[side], names->pdata[at])};
            if (row.group)
                g_array_append_val(rows, row);
        }
    }
    for (size_t side = 0; side < comparison->count; side++)
        g_hash_table_unref(by_name[side]);
    return rows;
}

void comparison_release(struct comparison *comparison)
{
    for (size_t side = 0; side < comparison->count; side++) {
        summary_release(&comparison->trials[side].summary);
        replay_release(&comparison->trials[side].replay);
    }
}
