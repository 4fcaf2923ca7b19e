#include "service/model/queue/past_use.h"

#include <math.h>
#include <string.h>

#include "service/model/core/changes.h"
#include "service/model/queue/account.h"

/* The steps in a half-life. */
enum { BUSY_STEPS = 1000, IDLE_STEPS = 64, STEP_MIN_MS = 1000 };

/* Of a resource's smallest unit, so a millionth of a core. */
static const double NEGLIGIBLE = 1e-3;

static struct past_use *owned_by(struct queue *queue, struct account *account)
{
    struct past_use *past = account ? &account->past : &queue->past;
    past->queue = queue;
    past->account = account;
    return past;
}

static int64_t half_life_ms(const struct queue *queue, const struct account *account)
{
    const struct queue *above = account ? queue : queue->parent;
    return above ? above->inherited.history_ms : 0;
}

const double *past_use_of(const struct queue *queue, const struct account *account)
{
    static const double NONE[RESOURCE_KINDS_MAX];
    if (half_life_ms(queue, account) == 0)
        return NONE;
    return account ? account->past.amount : queue->past.amount;
}

static bool is_zero(const double amounts[RESOURCE_KINDS_MAX])
{
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        if (amounts[kind] != 0)
            return false;
    return true;
}

static bool is_busy(const struct account *account)
{
    return account && (account->live_tasks > 0 || !is_zero(account->uncharged));
}

/* The shortest half-life that the charges of a leaf's accounts fade with, or NEVER if nobody remembers them. */
static int64_t shortest_half_life_ms(const struct queue *leaf)
{
    int64_t shortest_ms = NEVER;
    for (const struct queue *queue = leaf; queue; queue = queue->parent)
        if (queue->inherited.history_ms > 0)
            shortest_ms = MIN(shortest_ms, queue->inherited.history_ms);
    return leaf->deleted ? NEVER : shortest_ms;
}

/* The time since which an account has not been charged. Before it has a record, that is the mean start of its live
 * attempts, each of which asks for cpu. */
static int64_t uncharged_since_ms(const struct account *account)
{
    int64_t cpu = account->all.of[HOLDING_USED].amount[RESOURCE_CPU];
    return account->past.has_record || cpu == 0 ? account->past.at_ms : (int64_t)(account->starts[RESOURCE_CPU] / cpu);
}

/* ---- When the next step is due */

static bool due_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct past_use, in_due)->due_at_ms <
           CONTAINER_OF(other, struct past_use, in_due)->due_at_ms;
}

static int64_t find_due_ms(const struct past_use *past)
{
    int64_t busy_ms = is_busy(past->account) ? shortest_half_life_ms(past->queue) : NEVER;
    if (busy_ms != NEVER)
        return uncharged_since_ms(past->account) + MAX(busy_ms / BUSY_STEPS, STEP_MIN_MS);
    if (!past->has_record)
        return NEVER;
    return past->at_ms + MAX(half_life_ms(past->queue, past->account) / IDLE_STEPS, STEP_MIN_MS);
}

static void schedule(struct model *model, struct past_use *past)
{
    int64_t due_at_ms = find_due_ms(past);
    if (due_at_ms == NEVER) {
        heap_remove(&model->past_uses, &past->in_due, due_before);
    } else if (due_at_ms != past->due_at_ms || !heap_holds(&past->in_due)) {
        past->due_at_ms = due_at_ms;
        heap_place(&model->past_uses, &past->in_due, due_before);
    }
}

static void schedule_below(struct model *model, struct queue *queue)
{
    schedule(model, owned_by(queue, NULL));
    LIST_EACH(struct account, account, &queue->accounts, link)
        schedule(model, owned_by(queue, account));
    LIST_EACH(struct queue, child, &queue->children, sibling)
        schedule_below(model, child);
}

int64_t past_use_next_due_ms(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->past_uses);
    if (model->half_lives_changed)
        return model->now_ms;
    return first ? CONTAINER_OF(first, struct past_use, in_due)->due_at_ms : NEVER;
}

/* ---- Remembering and forgetting */

/* A record keeps its account, which may have no job left. */
static void remember(struct model *model, struct past_use *past)
{
    if (!past->has_record && past->account)
        account_acquire(model, past->queue, past->account->user);
    past->has_record = true;
    schedule(model, past);
}

static void store(struct model *model, struct past_use *past)
{
    remember(model, past);
    changes_note(model, RECORD_PAST_USE, past, &past->stored);
}

/* The account may be gone afterwards. */
static void drop(struct model *model, struct past_use *past)
{
    bool had_record = past->has_record;
    past->has_record = false;
    memset(past->amount, 0, sizeof past->amount);
    if (past->account)
        memset(past->account->uncharged, 0, sizeof past->account->uncharged);
    schedule(model, past);
    if (!had_record)
        return;
    ANNOUNCE(model, past_use_changed, past->queue, past->account);
    if (past->account)
        account_release(model, past->account);
}

static void forget(struct model *model, struct past_use *past)
{
    if (past->has_record)
        changes_note_deletion(model, RECORD_PAST_USE, past, &past->stored);
    drop(model, past);
}

static void each_of_queue(struct model *model, struct queue *queue, void act(struct model *, struct past_use *))
{
    act(model, &queue->past);
    LIST_EACH(struct account, account, &queue->accounts, link)
        act(model, &account->past);
}

void past_use_delete_queue(struct model *model, struct queue *queue)
{
    each_of_queue(model, queue, forget);
}

void past_use_drop_queue(struct model *model, struct queue *queue)
{
    each_of_queue(model, queue, drop);
}

void past_use_release(struct model *model)
{
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry; entry = g_tree_node_next(entry))
        past_use_drop_queue(model, g_tree_node_value(entry));
    while (heap_first(&model->past_uses))
        heap_remove(&model->past_uses, heap_first(&model->past_uses), due_before);
}

static void forget_kinds(struct model *model, struct past_use *past, resource_set kinds)
{
    BITS_EACH(kind, past->has_record ? kinds : 0) {
        if (past->amount[kind] != 0 || (past->account && past->account->uncharged[kind] != 0))
            store(model, past);
        past->amount[kind] = 0;
        if (past->account)
            past->account->uncharged[kind] = 0;
    }
}

void past_use_forget_kinds(struct model *model, resource_set kinds)
{
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry && kinds; entry = g_tree_node_next(entry)) {
        struct queue *queue = g_tree_node_value(entry);
        forget_kinds(model, &queue->past, kinds);
        LIST_EACH(struct account, account, &queue->accounts, link)
            forget_kinds(model, &account->past, kinds);
    }
}

/* ---- Counting attempts */

void past_use_count_live(struct model *model, struct account *account, struct tenure tenure, int attempts)
{
    BITS_EACH(kind, tenure.kinds)
        account->starts[kind] += (wide_amount)(tenure.resources->amount[kind] * attempts) * tenure.since_ms;
    if (account->live_tasks == (attempts > 0 ? 1 : 0))
        schedule(model, owned_by(account->queue, account));
}

void past_use_count_ended(struct model *model, struct account *account, struct tenure tenure)
{
    if (shortest_half_life_ms(account->queue) == NEVER)
        return;
    if (!account->past.has_record)
        account->past.at_ms = MIN(tenure.since_ms, account->live_tasks > 0 ? uncharged_since_ms(account) : NEVER);
    BITS_EACH(kind, tenure.kinds)
        account->uncharged[kind] += (double)tenure.resources->amount[kind] * (double)(model->now_ms - tenure.since_ms);
    store(model, &account->past);
}

/* ---- Steps */

/* What an account has held since its last charge. */
struct charge {
    double mean[RESOURCE_KINDS_MAX];
    int64_t span_ms;
};

static struct charge take_charge(const struct model *model, struct account *account)
{
    struct charge charge = {.span_ms = MAX(model->now_ms - uncharged_since_ms(account), 1)};
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        double live =
            (double)((wide_amount)account->all.of[HOLDING_USED].amount[kind] * model->now_ms - account->starts[kind]);
        charge.mean[kind] = MAX(account->uncharged[kind] + live, 0) / (double)charge.span_ms;
        account->uncharged[kind] = 0 - live;
    }
    return charge;
}

/* The part of an amount that is left after a time. */
static double left_after(int64_t span_ms, int64_t half_life_ms)
{
    return half_life_ms > 0 ? exp2(-(double)MAX(span_ms, 0) / (double)half_life_ms) : 0;
}

/* Fades it up to now, and adds the charge. The account may be gone afterwards. */
static void step(struct model *model, struct past_use *past, const struct charge *charge)
{
    int64_t life_ms = half_life_ms(past->queue, past->account);
    double old_weight = left_after(model->now_ms - past->at_ms, life_ms);
    double new_weight = life_ms > 0 ? 1 - left_after(charge->span_ms, life_ms) : 0;
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        double amount = past->amount[kind] * old_weight + charge->mean[kind] * new_weight;
        past->amount[kind] = amount < NEGLIGIBLE && charge->span_ms == 0 ? 0 : amount;
    }
    past->at_ms = MAX(past->at_ms, model->now_ms);
    /* One that has just been charged needs its record, if only to say how far. */
    if (is_zero(past->amount) && !(is_busy(past->account) && charge->span_ms > 0)) {
        forget(model, past);
        return;
    }
    store(model, past);
    ANNOUNCE(model, past_use_changed, past->queue, past->account);
}

static void take_step(struct model *model, struct past_use *past)
{
    struct charge charge = {0};
    if (is_busy(past->account) && shortest_half_life_ms(past->queue) != NEVER) {
        charge = take_charge(model, past->account);
        for (struct queue *queue = past->queue; queue->parent; queue = queue->parent)
            step(model, owned_by(queue, NULL), &charge);
    }
    step(model, past, &charge);
}

void past_use_advance(struct model *model, size_t most_changes)
{
    if (model->half_lives_changed)
        schedule_below(model, model->root);
    model->half_lives_changed = false;
    while (past_use_next_due_ms(model) <= model->now_ms && changes_count(model) < most_changes)
        take_step(model, CONTAINER_OF(heap_first(&model->past_uses), struct past_use, in_due));
}

/* ---- Records, whose keys are "QUEUE" and "QUEUE,USER" */

/* A kind's amount has the tag of the first kind plus its index. */
enum { TAG_AT = 1, TAG_AMOUNT = 2, TAG_UNCHARGED = TAG_AMOUNT + RESOURCE_KINDS_MAX };

/* More than any cluster holds in all the time that a record can name. */
static const double AMOUNT_MAX = 1e40;

static void write_key(GString *out, const void *object)
{
    const struct past_use *past = object;
    g_string_append(out, past->queue->path);
    if (past->account)
        g_string_append(g_string_append_c(out, ','), past->account->user);
}

static void put_amounts(GString *out, unsigned first_tag, const double amounts[RESOURCE_KINDS_MAX])
{
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        if (amounts[kind] != 0)
            codec_put_real(out, first_tag + kind, amounts[kind]);
}

static void encode(GString *out, const void *object)
{
    const struct past_use *past = object;
    codec_put_number(out, TAG_AT, past->at_ms);
    put_amounts(out, TAG_AMOUNT, past->amount);
    if (past->account)
        put_amounts(out, TAG_UNCHARGED, past->account->uncharged);
}

/* NULL if there is no such queue. */
static struct queue *parse_key(const struct model *model, const char *key, const char **user)
{
    size_t length = strcspn(key, ",");
    g_autofree char *path = g_strndup(key, length);
    *user = key[length] ? key + length + 1 : NULL;
    return queue_find(model, path);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    int64_t at_ms = 0;
    double amount[RESOURCE_KINDS_MAX] = {0}, uncharged[RESOURCE_KINDS_MAX] = {0};
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_AT)
            at_ms = record_time(&field);
        else if (field.tag >= TAG_AMOUNT && field.tag < TAG_UNCHARGED)
            amount[field.tag - TAG_AMOUNT] = codec_real(&field, 0, AMOUNT_MAX);
        else if (field.tag >= TAG_UNCHARGED && field.tag < TAG_UNCHARGED + RESOURCE_KINDS_MAX)
            uncharged[field.tag - TAG_UNCHARGED] = codec_real(&field, -AMOUNT_MAX, AMOUNT_MAX);
    }
    /* An earlier release deletes a queue and leaves these records. */
    const char *user;
    struct queue *queue = parse_key(model, key, &user);
    if (field.damaged || !queue)
        return !field.damaged;

    struct account *account = user ? account_acquire(model, queue, user) : NULL;
    struct past_use *past = owned_by(queue, account);
    past->at_ms = at_ms;
    memcpy(past->amount, amount, sizeof amount);
    if (account)
        memcpy(account->uncharged, uncharged, sizeof uncharged);
    remember(model, past);
    ANNOUNCE(model, past_use_changed, queue, account);
    if (account)
        account_release(model, account);
    return true;
}

static void erase(struct model *model, const char *key)
{
    const char *user;
    struct queue *queue = parse_key(model, key, &user);
    struct account *account = queue && user ? g_hash_table_lookup(queue->accounts_by_user, user) : NULL;
    if (account || (queue && !user))
        drop(model, owned_by(queue, account));
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry; entry = g_tree_node_next(entry)) {
        const struct queue *queue = g_tree_node_value(entry);
        if (queue->past.has_record)
            visit(context, &queue->past);
        g_autoptr(GPtrArray) accounts = queue_accounts_by_name(queue);
        for (guint at = 0; at < accounts->len; at++)
            if (((const struct account *)accounts->pdata[at])->past.has_record)
                visit(context, &((const struct account *)accounts->pdata[at])->past);
    }
}

static bool is_small(const void *object G_GNUC_UNUSED)
{
    return true;
}

const struct record_type PAST_USE_RECORD = {"past_use", write_key, encode, apply, erase, each, is_small};
