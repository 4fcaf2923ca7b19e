#include "cli/yarn/import.h"

#include "cli/yarn/schedulers.h"

cJSON *yarn_import(const char *bytes, int length, struct error *error)
{
    struct xml_element *root = xml_parse(bytes, length, error);
    if (!root)
        return NULL;
    struct outcome *outcome = outcome_create(error);
    if (g_str_equal(root->name, "allocations"))
        fair_import(outcome, root);
    else if (g_str_equal(root->name, "configuration"))
        capacity_import(outcome, root);
    else
        outcome_refuse(outcome, ENTRY_OF(root),
                       "expected the <allocations> of a fair-scheduler.xml, or the <configuration> of a "
                       "capacity-scheduler.xml");
    if (!outcome_has_queues(outcome))
        outcome_warn(outcome, ENTRY_OF(root), "it has no queue, so only root is set");
    xml_free(root);
    return outcome_finish(outcome);
}
