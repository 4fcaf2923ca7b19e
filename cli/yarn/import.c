#include "cli/yarn/import.h"

#include "cli/yarn/schedulers.h"

cJSON *yarn_import(const char *bytes, int length, struct error *error)
{
    struct xml_element *root = xml_parse(bytes, length, error);
    if (!root)
        return NULL;
    struct import_result *result = result_create(error);
    if (g_str_equal(root->name, "allocations"))
        fair_import(result, root);
    else if (g_str_equal(root->name, "configuration"))
        capacity_import(result, root);
    else
        result_refuse(result, PROPERTY_OF(root),
                      "expected the <allocations> of a fair-scheduler.xml, or the <configuration> of a "
                      "capacity-scheduler.xml");
    if (!result_has_queues(result))
        result_warn(result, PROPERTY_OF(root), "it has no queue, so only root is set");
    xml_free(root);
    return result_finish(result);
}
