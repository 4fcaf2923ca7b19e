/* Room on nodes and on their GPUs. */
#include "oracle/plain/topology.h"

/* What is free on each device. One that is disabled or unusable has nothing free. */
struct devices {
    int64_t free[GPU_DEVICES_MAX];
    int count;
};

static struct devices free_devices(const struct view *view, const struct plain_node *host)
{
    struct devices devices = {.count = (int)(host->node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE)};
    for (int device = 0; device < devices.count; device++)
        devices.free[device] = (host->node->disabled_gpus | host->node->unusable_gpus) >> device & 1 ? 0 : GPU_WHOLE;
    PLAIN_EACH(claim, host->claims, host->claim_count)
        BITS_EACH(device, view_counts(view, claim) ? claim->gpus : 0)
            devices.free[device] -= MIN(claim->request->resources.amount[RESOURCE_GPU], GPU_WHOLE);
    return devices;
}

/* The devices that take tasks, and are of a model that the request accepts. */
static uint64_t accepted_devices(const struct node *node, const struct request *request)
{
    uint64_t accepted = 0;
    for (int device = 0; device < node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE; device++)
        accepted |= UINT64_C(1) << device & ~(node->disabled_gpus | node->unusable_gpus);
    PLAIN_EACH(constraint, request->constraints, request->constraint_count) {
        if (!node->gpu_models || constraint->rule != CONSTRAINT_IN || !g_str_equal(constraint->label, LABEL_GPU_MODEL))
            continue;
        uint64_t named = 0;
        for (int device = 0; node->gpu_models[device]; device++)
            named |= (uint64_t)plain_names_model(constraint, node->gpu_models[device]) << device;
        accepted &= named ? named : UINT64_MAX;
    }
    return accepted;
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
static uint64_t best_devices(const struct devices *devices, uint64_t among, int64_t amount)
{
    uint64_t gpus = 0;
    for (int64_t taken = 0; taken < amount; taken += GPU_WHOLE) {
        int best = -1;
        for (int device = 0; device < devices->count; device++)
            if ((among & ~gpus) >> device & 1 && devices->free[device] >= MIN(amount, GPU_WHOLE) &&
                (best < 0 || devices->free[device] < devices->free[best]))
                best = device;
        gpus |= best < 0 ? 0 : UINT64_C(1) << best;
    }
    return gpus;
}

struct need {
    int64_t amount;
    uint64_t among;
};

static gint harder_first(gconstpointer one, gconstpointer other)
{
    const struct need *first = one, *second = other;
    int more = __builtin_popcountll(first->among) - __builtin_popcountll(second->among);
    if (first->among != second->among)
        return more ? more : first->among < second->among ? -1 : 1;
    return (gint)(second->amount - first->amount);
}

static void add_needs(GArray *needs, const struct plain_node *host, const struct request *request, uint32_t tasks)
{
    struct need need = {request->resources.amount[RESOURCE_GPU], accepted_devices(host->node, request)};
    for (uint32_t task = 0; task < tasks; task++)
        g_array_append_val(needs, need);
}

/* Packs what is reserved, and `tasks` more of the viewer's own: those with the least choice first, then the largest. */
static bool pack_reserved(const struct view *view, const struct plain_node *host, struct devices *devices,
                          uint32_t tasks)
{
    g_autoptr(GArray) needs = g_array_new(FALSE, FALSE, sizeof(struct need));
    add_needs(needs, host, view->job->job->request, tasks);
    PLAIN_EACH(claim, host->claims, host->claim_count)
        if (!claim->attempt && view_counts(view, claim))
            add_needs(needs, host, claim->request, claim->tasks);
    g_array_sort(needs, harder_first);
    for (guint index = 0; index < needs->len; index++) {
        struct need need = g_array_index(needs, struct need, index);
        if (!take_devices(devices, need.amount, best_devices(devices, need.among, need.amount)))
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
    if (places[count - 1].gpus & ~accepted_devices(host->node, view->job->job->request))
        return false;
    struct devices devices = free_devices(view, host);
    PLAIN_EACH(place, places, count) {
        if (place->host == host && place->gpus && !take_devices(&devices, gpu, place->gpus))
            return false;
        loose += place->host == host && !place->gpus;
    }
    return pack_reserved(view, host, &devices, loose);
}

static bool ends_before_drain(const struct view *view, const struct node *node)
{
    const struct job_settings *settings = &view->job->job->settings;
    int64_t start_ms = view->census->now_ms;
    if (view->stance == STANCE_PREEMPTING)
        start_ms += view->job->leaf->inherited.max_grace_ms;
    return node->drain_at_ms == NEVER || view->stance == STANCE_ALONE ||
           settings->time_limit_ms <= node->drain_at_ms - start_ms - settings->kill_grace_ms;
}

static bool last_is_admitted(const struct outlook *outlook, const struct plain_place *places, size_t count)
{
    if (!ends_before_drain(&outlook->views[0], places[count - 1].host->node))
        return false;
    PLAIN_EACH(view, outlook->views, outlook->count)
        if (concerns(view, places[count - 1].host) && !room_for_last(view, places, count))
            return false;
    return plain_labels_admit(&outlook->views[0], places[count - 1].host, places, count - 1);
}

/* Whole devices are all of one model if any model has enough. */
static bool find_whole_devices(const struct outlook *outlook, struct plain_place *places, size_t count,
                               const struct devices *devices, uint64_t among)
{
    struct plain_place *last = &places[count - 1];
    char **models = last->host->node->gpu_models;
    int64_t gpu = outlook->views[0].job->job->request->resources.amount[RESOURCE_GPU];
    bool has_enough = false;
    for (char **model = models; model && *model; model++) {
        uint64_t alike = 0;
        for (int device = 0; models[device]; device++)
            alike |= (uint64_t)g_str_equal(models[device], *model) << device;
        last->gpus = best_devices(devices, among & alike, gpu);
        has_enough |= __builtin_popcountll(last->gpus) == gpu / GPU_WHOLE;
        if (last->gpus && last_is_admitted(outlook, places, count))
            return true;
    }
    last->gpus = best_devices(devices, among, gpu);
    return !has_enough && last->gpus && last_is_admitted(outlook, places, count);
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
    uint64_t among = accepted_devices(last->host->node, view->job->job->request);
    if (gpu % GPU_WHOLE == 0)
        return find_whole_devices(outlook, places, count, &devices, among);
    while ((last->gpus = best_devices(&devices, among, gpu))) {
        if (last_is_admitted(outlook, places, count))
            return true;
        devices.free[__builtin_ctzll(last->gpus)] = 0;
    }
    return false;
}

size_t plain_count_room(const struct outlook *outlook, const GPtrArray *domain, enum dislike dislike, size_t most)
{
    const struct view *view = &outlook->views[0];
    g_autofree struct plain_place *places = g_new(struct plain_place, most);
    size_t count = 0;
    for (guint index = 0; index < domain->len && count < most; index++) {
        struct plain_node *host = domain->pdata[index];
        if (!host->takes_tasks || plain_dislike(view->census, view->job, host) > dislike)
            continue;
        do
            places[count] = (struct plain_place){host};
        while (find_devices(outlook, places, count + 1) && ++count < most);
    }
    return count;
}

static bool find_room(const struct outlook *outlook, enum dislike most)
{
    const struct plain_job *job = outlook->views[0].job;
    g_autoptr(GPtrArray) domains = plain_domains(outlook->views[0].census, job);
    for (guint index = 0; index < domains->len; index++)
        if (plain_count_room(outlook, domains->pdata[index], most, job->step) == job->step)
            return true;
    return false;
}

bool plain_fits_when_empty(const struct census *census, const struct plain_job *job, struct plain_node *host)
{
    struct outlook outlook;
    outlook_from(&outlook, census, job, STANCE_ALONE);
    return find_devices(&outlook, &(struct plain_place){host}, 1);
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
