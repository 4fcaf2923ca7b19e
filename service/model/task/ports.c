#include "service/model/task/ports.h"

#include <limits.h>

/* The usual ports lie below Linux's ephemeral ones, so that no outgoing connection holds one by chance. The rest serve
 * only a node that has run out of those. */
enum { FIRST_PORT = 20000, USUAL_PORTS = 10000, ALL_PORTS = UINT16_MAX + 1 - FIRST_PORT };

struct port_search {
    uint8_t taken[ALL_PORTS / CHAR_BIT];
    unsigned start, tried;
};

static void exclude(struct port_search *search, uint16_t port)
{
    if (port >= FIRST_PORT)
        search->taken[(port - FIRST_PORT) / CHAR_BIT] |= 1U << (port - FIRST_PORT) % CHAR_BIT;
}

/* 0 when none is left. */
static uint16_t next_free(struct port_search *search)
{
    while (search->tried < ALL_PORTS) {
        unsigned offset = search->tried < USUAL_PORTS ? (search->start + search->tried) % USUAL_PORTS : search->tried;
        search->tried++;
        if (!(search->taken[offset / CHAR_BIT] >> offset % CHAR_BIT & 1))
            return (uint16_t)(FIRST_PORT + offset);
    }
    return 0;
}

static bool hosts_gang(const struct attempt *attempt)
{
    return attempt->task->job->settings.gang && attempt->task->index == 0;
}

void ports_assign(struct attempt *attempt, const struct node *node)
{
    unsigned named = attempt->task->job->port_count;
    if (named == 0 && !hosts_gang(attempt))
        return;
    /* Attempts start their searches at different places, as several nodes may share one machine. */
    struct port_search search = {.start = (attempt->id.origin + attempt->id.counter * (named + 1)) % USUAL_PORTS};
    LIST_EACH(struct attempt, other, &node->attempts, on_node) {
        exclude(&search, other->gang_port);
        for (unsigned index = 0; index < other->port_count; index++)
            exclude(&search, other->ports[index]);
    }
    if (hosts_gang(attempt))
        attempt->gang_port = next_free(&search);
    attempt->ports = g_new(uint16_t, named);
    for (uint16_t port; attempt->port_count < named && (port = next_free(&search));)
        attempt->ports[attempt->port_count++] = port;
}

bool ports_are_lacking(const struct attempt *attempt)
{
    return attempt->port_count < attempt->task->job->port_count || (hosts_gang(attempt) && !attempt->gang_port);
}
