#include "api/routes/nodes/gang_members.h"

#include <assert.h>
#include <string.h>

#include "base/json/write.h"
#include "protocol/gang_hosts.h"

/* The most that all the orders of one gang on one node spend on the variable. Past it, the node makes its own. */
enum { REPEATED_BYTES_MAX = 1 << 20 };

const char *gang_member_address(const struct attempt *attempt)
{
    return attempt->address ? attempt->address : attempt->node_name;
}

/* A gang is placed whole, so the newest attempts of its tasks belong together. */
struct gang_members *gang_members_find(const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    struct gang_members *members = g_new0(struct gang_members, 1);
    members->addresses = json_array();
    GString *hosts = g_string_new(NULL);
    size_t neighbours = 0;
    for (uint32_t index = 0; index < job->settings.count; index++) {
        const struct task *member = task_find(job, index);
        if (!member || !member->attempt)
            continue;
        json_append(members->addresses, json_text(gang_member_address(member->attempt)));
        g_string_append(hosts, members->master ? "," : "");
        g_string_append(hosts, gang_member_address(member->attempt));
        members->master = members->master ? members->master : member->attempt;
        neighbours += strcmp(member->attempt->node_name, attempt->node_name) == 0;
    }
    assert(members->master);
    bool is_too_much = !gang_hosts_fit_variable(hosts->len) || neighbours * hosts->len > REPEATED_BYTES_MAX;
    members->variable = g_string_free(hosts, is_too_much);
    return members;
}

void gang_members_free(void *pointer)
{
    struct gang_members *members = pointer;
    cJSON_Delete(members->addresses);
    g_free(members->variable);
    g_free(members);
}
