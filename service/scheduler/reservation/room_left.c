#include "service/scheduler/reservation/room_left.h"

#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/state.h"

static bool awaits(const struct reservation *reservation, const struct attempt *attempt)
{
    for (guint at = 0; reservation->victims && at < reservation->victims->len; at++)
        if (id_equal(g_array_index(reservation->victims, struct id, at), attempt->id))
            return true;
    return false;
}

/* One preemptor does not wait for another's victims: the other will have their room. */
static void count_victims_of_others(struct node_room *room, const struct reservation *own)
{
    const struct node *node = own->node;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        if (attempt->stop_reason == REASON_NONE || awaits(own, attempt))
            continue;
        LIST_EACH(struct reservation, other, &node->reservations, on_node) {
            if (awaits(other, attempt)) {
                room_give(room, attempt->request, attempt->gpus, 1);
                break;
            }
        }
    }
}

static struct node_room room_at(struct node_room room, const struct node *node, int64_t at_ms)
{
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (attempt_ends_by_ms(attempt) <= at_ms)
            room_give(&room, attempt->request, attempt->gpus, 1);
    return room;
}

/* `room` is what the task would leave. */
static bool leaves_enough(struct scheduler *scheduler, const struct reservation_view *view, const struct node *node,
                          const struct node_room *room)
{
    resource_set kinds = view->job->request->asked;
    struct claims closed = {0};
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node) {
        if (!reservation_view_yields_to(view, reservation))
            continue;
        struct reservation_holder *holder = view->access == ACCESS_BACKFILL && reservation->kind == RESERVATION_WAITING
                                                ? holder_of(scheduler, reservation->job)
                                                : NULL;
        int64_t start_ms = holder ? holder_start_ms(scheduler, holder) : NEVER;
        if (start_ms == NEVER) {
            claims_add(&closed, reservation->job->request, reservation->tasks);
        } else if (view->ends_at_ms > start_ms) {
            struct node_room then = room_at(*room, node, start_ms);
            struct claims claims = holder_claims_on(node, reservation->number);
            scheduler->work += node->attempt_count;
            if (!room_holds(&then, &claims, kinds))
                return false;
        }
    }
    return room_holds(room, &closed, kinds);
}

/* Shared devices that are equally full now may differ in when they are freed, and for whom. */
static int add_equal_devices(const struct node_room *room, uint64_t choices[GPU_DEVICES_MAX], int count)
{
    int total = count;
    for (int choice = 0; choice < count; choice++) {
        int free = room->gpu_free[__builtin_ctzll(choices[choice])];
        BITS_EACH(device, free < GPU_WHOLE ? room->devices & ~choices[choice] : 0)
            if (room->gpu_free[device] == free)
                choices[total++] = UINT64_C(1) << device;
    }
    return total;
}

bool room_left_admits(struct scheduler *scheduler, const struct reservation_view *view, const struct node *node,
                      uint64_t *gpus)
{
    const struct request *request = view->job->request;
    struct node_room room = room_now(node);
    uint64_t choices[GPU_DEVICES_MAX];
    int count = room_gpu_choices(&room, request, choices);
    if (request->resources.amount[RESOURCE_GPU] % GPU_WHOLE != 0)
        count = add_equal_devices(&room, choices, count);
    const struct reservation *own =
        view->preempted_for ? reservation_find(view->job, node, RESERVATION_PREEMPTION) : NULL;
    if (own && node->reservations.next != node->reservations.previous)
        count_victims_of_others(&room, own);

    for (int choice = 0; choice < count; choice++) {
        scheduler->work += 10;
        room_give(&room, request, choices[choice], -1);
        if (leaves_enough(scheduler, view, node, &room)) {
            *gpus = choices[choice];
            return true;
        }
        room_give(&room, request, choices[choice], 1);
    }
    return false;
}
