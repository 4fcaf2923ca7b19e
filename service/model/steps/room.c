#include "service/model/steps/room.h"

#include <inttypes.h>

struct amounts {
    int64_t cores, memory_mib;
    uint64_t gpus;
};

struct step_room {
    uint32_t count;
    struct member_room {
        const struct attempt *attempt;
        struct amounts whole, free;
    } members[];
};

/* A part of a core counts as one, and a job without a limit on memory has all that a step may ask for. */
static struct amounts amounts_of(const struct attempt *attempt)
{
    const int64_t *amount = attempt->request->resources.amount;
    return (struct amounts){MAX((amount[RESOURCE_CPU] + 999) / 1000, 1),
                            amount[RESOURCE_MEMORY] ? amount[RESOURCE_MEMORY] : INT64_MAX, attempt->gpus};
}

static void hold(struct step_room *room, const struct step *step)
{
    for (guint at = 0; at < step->members->len && !step->request.overlaps; at++) {
        const struct step_member *member = &g_array_index(step->members, struct step_member, at);
        struct amounts *free = &room->members[member->index - step->owner->index].free;
        free->cores -= member->cores;
        free->memory_mib -= member->memory_mib;
        free->gpus &= ~member->gpus;
    }
}

struct step_room *step_room_new(const struct job *job, uint32_t index, const struct task_steps *owner)
{
    g_autofree struct step_room *room = g_malloc(sizeof *room + job_step(job) * sizeof room->members[0]);
    room->count = job_step(job);
    for (uint32_t at = 0; at < room->count; at++) {
        const struct task *task = task_find(job, index + at);
        if (!task || !task_is_live(task) || task->attempt->stop_reason != REASON_NONE)
            return NULL;
        room->members[at] = (struct member_room){task->attempt, amounts_of(task->attempt), amounts_of(task->attempt)};
    }
    if (owner)
        LIST_EACH(struct step, step, &owner->unfinished, unfinished)
            hold(room, step);
    return g_steal_pointer(&room);
}

void step_room_free(struct step_room *room)
{
    g_free(room);
}

/* How many of the processes one member can take. */
static int64_t capacity(const struct step_request *request, const struct member_room *member, bool is_alone)
{
    const struct amounts *free = is_alone ? &member->whole : &member->free;
    const int64_t amounts[STEP_AMOUNTS] = {free->cores, free->memory_mib, __builtin_popcountll(free->gpus)};
    int64_t most = request->exclusive && free->cores < member->whole.cores ? 0 : request->most_per_member;
    for (int kind = 0; kind < STEP_AMOUNTS; kind++) {
        int64_t rest = amounts[kind] - request->per_member[kind];
        most = rest < 0 ? 0 : request->per_process[kind] ? MIN(most, rest / request->per_process[kind]) : most;
    }
    return most;
}

static enum step_choice choice_of(const struct step_request *request, uint32_t at)
{
    return request->choices && at < request->choices->len ? request->choices->data[at] : STEP_MAY_USE;
}

/* Returns each member's capacity, or 0 for one that is not chosen; NULL if the step does not fit. Members that can take
 * an even share go before those that cannot, as a few small ones could use up `most_members`. */
static int64_t *choose(const struct step_room *room, const struct step_request *request, bool is_alone)
{
    enum { REQUIRED, LARGE, ANY, PASSES };
    g_autofree int64_t *chosen = g_new0(int64_t, room->count);
    int64_t most = MIN(request->most_members, request->processes), share = (request->processes + most - 1) / most;
    int64_t members = 0, processes = 0;
    for (int pass = REQUIRED; pass < PASSES; pass++)
        for (uint32_t at = 0; at < room->count; at++) {
            bool wants_more = members < most && (members < request->least_members || processes < request->processes);
            if (chosen[at] || choice_of(request, at) != (pass == REQUIRED ? STEP_MUST_USE : STEP_MAY_USE) ||
                (pass != REQUIRED && !wants_more))
                continue;
            int64_t fits = capacity(request, &room->members[at], is_alone);
            if (fits == 0 && pass == REQUIRED)
                return NULL;
            chosen[at] = pass == LARGE && fits < share ? 0 : fits;
            members += chosen[at] > 0;
            processes += chosen[at];
        }
    bool fits = members >= request->least_members && members <= most && processes >= request->processes;
    return fits ? g_steal_pointer(&chosen) : NULL;
}

bool step_room_check(const struct step_room *room, const struct step_request *request, struct error *error)
{
    g_autofree int64_t *chosen = choose(room, request, true);
    if (chosen)
        return true;
    const struct amounts *each = &room->members[0].whole;
    g_autofree char *memory =
        each->memory_mib == INT64_MAX ? g_strdup("") : g_strdup_printf(", %" PRId64 " MiB", each->memory_mib);
    return error_set_code(error, ERROR_INVALID, "step_too_large",
                          "the step asks for more than its job has (members: %u; of each: %" PRId64
                          " cpu%s and %d gpu), or for members that cannot hold its %d processes",
                          room->count, each->cores, memory, __builtin_popcountll(each->gpus), request->processes);
}

/* The least number of rounds that deals out all the processes. */
static int64_t count_rounds(const int64_t *capacities, uint32_t count, int64_t processes)
{
    int64_t low = 1, high = processes;
    while (low < high) {
        int64_t middle = (low + high) / 2, dealt = 0;
        for (uint32_t at = 0; at < count; at++)
            dealt += MIN(capacities[at], middle);
        if (dealt >= processes)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static uint64_t lowest_bits(uint64_t bits, int64_t count)
{
    uint64_t rest = bits;
    while (count-- > 0)
        rest &= rest - 1;
    return bits ^ rest;
}

static struct step_member member_of(const struct step_request *request, const struct member_room *room,
                                    int64_t processes)
{
    int64_t amounts[STEP_AMOUNTS];
    for (int kind = 0; kind < STEP_AMOUNTS; kind++)
        amounts[kind] = request->per_member[kind] + processes * request->per_process[kind];
    return (struct step_member){room->attempt->task->index,
                                (uint32_t)processes,
                                request->exclusive ? room->whole.cores : amounts[STEP_CORES],
                                amounts[STEP_MEMORY],
                                lowest_bits(request->overlaps ? room->whole.gpus : room->free.gpus, amounts[STEP_GPUS]),
                                g_ref_string_new_intern(room->attempt->node_name)};
}

bool step_room_take(struct step_room *room, struct step *step)
{
    const struct step_request *request = &step->request;
    g_autofree int64_t *chosen = choose(room, request, request->overlaps);
    if (!chosen)
        return false;
    int64_t rounds = count_rounds(chosen, room->count, request->processes), in_last_round = request->processes;
    for (uint32_t at = 0; at < room->count; at++)
        in_last_round -= MIN(chosen[at], rounds - 1);
    for (uint32_t at = 0; at < room->count; at++) {
        if (!chosen[at])
            continue;
        int64_t processes = MIN(chosen[at], rounds - 1) + (chosen[at] >= rounds && in_last_round-- > 0);
        struct step_member member = member_of(request, &room->members[at], processes);
        g_array_append_val(step->members, member);
    }
    hold(room, step);
    return true;
}
