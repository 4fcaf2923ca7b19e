/* Room on nodes and on their GPUs. */
#include "oracle/plain/rules.h"

/* What is free on each device. One that is disabled has nothing free. */
struct devices {
    int64_t free[GPU_DEVICES_MAX];
    int count;
};

static struct devices free_devices(const struct view *view, const struct plain_node *host)
{
    struct devices devices = {.count = (int)(host->node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE)};
    for (int device = 0; device < devices.count; device++)
        devices.free[device] = host->node->disabled_gpus >> device & 1 ? 0 : GPU_WHOLE;
    PLAIN_EACH(claim, host->claims, host->claim_count)
        BITS_EACH(device, view_counts(view, claim) ? claim->gpus : 0)
            devices.free[device] -= MIN(claim->request->resources.amount[RESOURCE_GPU], GPU_WHOLE);
    return devices;
}

static bool take_devices(struct devices *devices, int64_t amount, uint64_t gpus)
{
    bool fits = __builtin_popcountll(gpus) == (amount + GPU_WHOLE - 1) / GPU_WHOLE;
    BITS_EACH(device, gpus) {
        devices->free[device] -= MIN(amount, GPU_WHOLE);
        fits &= devices->free[device] >= 0;
    }
    return fits;
}

/* The fullest devices that have room; fewer than are needed if there are no more. */
static uint64_t best_devices(const struct devices *devices, int64_t amount)
{
    uint64_t gpus = 0;
    for (int64_t taken = 0; taken < amount; taken += GPU_WHOLE) {
        int best = -1;
        for (int device = 0; device < devices->count; device++)
            if (!(gpus >> device & 1) && devices->free[device] >= MIN(amount, GPU_WHOLE) &&
                (best < 0 || devices->free[device] < devices->free[best]))
                best = device;
        gpus |= best < 0 ? 0 : UINT64_C(1) << best;
    }
    return gpus;
}

static gint larger_first(gconstpointer one, gconstpointer other)
{
    return (gint)(*(const int64_t *)other - *(const int64_t *)one);
}

static void add_amounts(GArray *amounts, const struct request *request, uint32_t tasks)
{
    for (uint32_t task = 0; task < tasks; task++)
        g_array_append_val(amounts, request->resources.amount[RESOURCE_GPU]);
}

/* Packs what is reserved, and `tasks` more of the viewer's own, largest first. */
static bool pack_reserved(const struct view *view, const struct plain_node *host, struct devices *devices,
                          uint32_t tasks)
{
    g_autoptr(GArray) amounts = g_array_new(FALSE, FALSE, sizeof(int64_t));
    add_amounts(amounts, view->job->job->request, tasks);
    PLAIN_EACH(claim, host->claims, host->claim_count)
        if (!claim->attempt && view_counts(view, claim))
            add_amounts(amounts, claim->request, claim->tasks);
    g_array_sort(amounts, larger_first);
    for (guint index = 0; index < amounts->len; index++) {
        int64_t amount = g_array_index(amounts, int64_t, index);
        if (!take_devices(devices, amount, best_devices(devices, amount)))
            return false;
    }
    return true;
}

static bool concerns(const struct view *view, const struct plain_node *host)
{
    PLAIN_EACH(claim, host->claims, host->claim_count)
        if (claim->kind == CLAIM_WAITING && claim->owner == view->holder)
            return true;
    return !view->holder;
}

static bool amounts_fit(const struct view *view, const struct plain_node *host, uint32_t tasks)
{
    const struct request *request = view->job->job->request;
    BITS_EACH(kind, request->asked) {
        int64_t held = request->resources.amount[kind] * tasks;
        PLAIN_EACH(claim, host->claims, host->claim_count)
            held += view_counts(view, claim) ? claim->request->resources.amount[kind] * claim->tasks : 0;
        if (held > host->node->capacity.amount[kind])
            return false;
    }
    return true;
}

/* Whether the last place's node has room for all the places that are on it. One without devices takes any. */
static bool room_for_last(const struct view *view, const struct plain_place *places, size_t count)
{
    const struct plain_node *host = places[count - 1].host;
    int64_t gpu = view->job->job->request->resources.amount[RESOURCE_GPU];
    uint32_t tasks = 0, loose = 0;
    PLAIN_EACH(place, places, count)
        tasks += place->host == host;
    if (!amounts_fit(view, host, tasks))
        return false;
    if (gpu == 0)
        return places[count - 1].gpus == 0;
    struct devices devices = free_devices(view, host);
    PLAIN_EACH(place, places, count) {
        if (place->host == host && place->gpus && !take_devices(&devices, gpu, place->gpus))
            return false;
        loose += place->host == host && !place->gpus;
    }
    return pack_reserved(view, host, &devices, loose);
}

static bool last_is_admitted(const struct outlook *outlook, const struct plain_place *places, size_t count)
{
    PLAIN_EACH(view, outlook->views, outlook->count)
        if (concerns(view, places[count - 1].host) && !room_for_last(view, places, count))
            return false;
    return plain_labels_admit(&outlook->views[0], places[count - 1].host, places, count - 1);
}

/* Tries the last place's node. A fraction that starts now may do better on a device that is not the fullest. */
static bool find_devices(const struct outlook *outlook, struct plain_place *places, size_t count)
{
    const struct view *view = &outlook->views[0];
    struct plain_place *last = &places[count - 1];
    int64_t gpu = view->job->job->request->resources.amount[RESOURCE_GPU];
    if (gpu == 0 || view->stance == STANCE_RESERVING || view->stance == STANCE_PREEMPTING)
        return last_is_admitted(outlook, places, count);
    struct devices devices = free_devices(view, last->host);
    PLAIN_EACH(place, places, count - 1)
        if (place->host == last->host)
            take_devices(&devices, gpu, place->gpus);
    while ((last->gpus = best_devices(&devices, gpu))) {
        if (last_is_admitted(outlook, places, count))
            return true;
        devices.free[__builtin_ctzll(last->gpus)] = 0;
    }
    return false;
}

static bool find_room(const struct outlook *outlook, enum dislike most)
{
    const struct census *census = outlook->views[0].census;
    const struct plain_job *job = outlook->views[0].job;
    g_autofree struct plain_place *places = g_new(struct plain_place, job->step);
    size_t count = 0;
    PLAIN_EACH(host, census->nodes, census->node_count) {
        if (!host->takes_tasks || plain_dislike(census, job, host) > most)
            continue;
        do
            places[count] = (struct plain_place){host};
        while (find_devices(outlook, places, count + 1) && ++count < job->step);
        if (count == job->step)
            return true;
    }
    return false;
}

bool plain_has_room(const struct census *census, const struct plain_job *job, enum stance stance)
{
    struct outlook outlook;
    outlook_from(&outlook, census, job, stance);
    return find_room(&outlook, stance == STANCE_ALONE ? DISLIKE_SHUNNED : DISLIKE_FAILED_LAST);
}

bool plain_could_hold(const struct census *census, const struct plain_job *job, enum stance stance,
                      const struct plain_place *places, size_t count)
{
    struct outlook outlook;
    outlook_from(&outlook, census, job, stance);
    for (size_t index = 0; index < count; index++)
        if (plain_is_barred(census, job, places[index].host) || !last_is_admitted(&outlook, places, index + 1))
            return false;
    return true;
}

bool plain_allows(const struct census *census, const struct plain_job *job, enum stance stance,
                  const struct plain_place *places, size_t count)
{
    struct outlook outlook;
    outlook_from(&outlook, census, job, stance);
    bool asks_gpus = job->job->request->asked & RESOURCE_BIT(RESOURCE_GPU);
    PLAIN_EACH(place, places, count) {
        if (!place->host->takes_tasks || (asks_gpus && !place->gpus))
            return false;
        enum dislike dislike = plain_dislike(census, job, place->host);
        if (dislike == DISLIKE_SHUNNED || (dislike > DISLIKE_NONE && find_room(&outlook, dislike - 1)))
            return false;
    }
    return plain_could_hold(census, job, stance, places, count);
}

bool view_reservation_fits(const struct view *view)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct plain_place));
    PLAIN_EACH(claim, view->census->claims, view->census->claim_count) {
        if (claim->owner != view->job || claim->kind != CLAIM_WAITING)
            continue;
        for (uint32_t task = 0; task < claim->tasks; task++)
            g_array_append_vals(places, &(struct plain_place){claim->host}, 1);
        if (!room_for_last(view, &g_array_index(places, struct plain_place, 0), places->len))
            return false;
    }
    return true;
}
