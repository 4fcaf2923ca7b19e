#include "service/model/steps/transitions.h"

#include <assert.h>

#include "service/model/core/changes.h"
#include "service/model/steps/room.h"

/* So many pending steps that do not fit are passed over at most. The oldest fits at the latest when none runs. */
enum { PASSED_OVER_MAX = 32 };

static void note_change(struct model *model, struct step *step)
{
    step->version++;
    step_refresh(model, step);
    changes_note(model, RECORD_STEP, step, &step->stored);
}

static bool start(struct model *model, struct step_room *room, struct step *step)
{
    if (!step_room_take(room, step))
        return false;
    step->state = STEP_RUNNING;
    step->started_at_ms = model->now_ms;
    g_clear_pointer(&step->request.choices, g_byte_array_unref);
    return true;
}

static void start_pending(struct model *model, const struct task_steps *owner)
{
    g_autoptr(step_room_t) room = NULL;
    int passed_over = 0;
    LIST_EACH(struct step, step, &owner->unfinished, unfinished) {
        if (step->state != STEP_PENDING)
            continue;
        if (!room && !(room = step_room_new(owner->job, owner->index, owner)))
            return;
        if (start(model, room, step))
            note_change(model, step);
        else if (++passed_over == PASSED_OVER_MAX)
            return;
    }
}

static void end(struct model *model, struct step *step, enum end_reason reason)
{
    step->outcome.reason = reason;
    step->state = reason != REASON_EXITED        ? STEP_CANCELLED
                  : step->outcome.exit_code == 0 ? STEP_SUCCEEDED
                                                 : STEP_FAILED;
    step->finished_at_ms = model->now_ms;
    g_clear_pointer(&step->signals, g_free);
    note_change(model, step);
}

static struct step *oldest_ended(const struct task_steps *owner)
{
    for (GTreeNode *entry = g_tree_node_first(owner->all); entry; entry = g_tree_node_next(entry))
        if (step_has_ended(g_tree_node_value(entry)))
            return g_tree_node_value(entry);
    return NULL;
}

static void forget_oldest(struct model *model, const struct task_steps *owner, int64_t most_bytes)
{
    for (struct step *step;
         (g_tree_nnodes(owner->all) > STEPS_KEPT || owner->bytes > most_bytes) && (step = oldest_ended(owner));) {
        changes_note_deletion(model, RECORD_STEP, step, &step->stored);
        step_remove(step);
    }
}

/* Also counts the unfinished ones. */
static struct step *find_by_key(const struct task_steps *owner, int64_t key, int *count)
{
    if (owner)
        LIST_EACH(struct step, step, &owner->unfinished, unfinished) {
            if (key && step->key == key)
                return step;
            ++*count;
        }
    return NULL;
}

static bool admit(const struct task_steps *owner, int unfinished, const struct step_room *room,
                  const struct step_spec *spec, struct error *error)
{
    if (!room)
        return error_set_code(error, ERROR_CONFLICT, "not_running",
                              "a step needs its task, or all of its gang, to be running and not stopping");
    if (unfinished >= STEPS_UNFINISHED_MAX)
        return error_set_code(error, ERROR_CONFLICT, "too_many_steps", "%d steps are unfinished here; let some end",
                              unfinished);
    if (spec->no_room && owner && !oldest_ended(owner)) {
        *error = *spec->no_room;
        return false;
    }
    return step_room_check(room, &spec->request, error);
}

struct step *step_create(struct model *model, struct job *job, uint32_t index, const struct step_spec *spec,
                         struct error *error)
{
    const struct task_steps *owner = task_steps_find(job, index);
    int unfinished = 0;
    struct step *step = find_by_key(owner, spec->key, &unfinished);
    g_autoptr(step_room_t) room = step_room_new(job, index, owner);
    if (step || !admit(owner, unfinished, room, spec, error))
        return step;
    int64_t most_bytes = spec->no_room && owner ? owner->bytes : STEPS_KEPT_BYTES;
    step = step_add(job, index, owner ? GPOINTER_TO_INT(g_tree_node_key(g_tree_node_last(owner->all))) + 1 : 0);
    step->attempt = (int32_t)task_find(job, index)->attempt->number;
    step->key = spec->key;
    step->name = g_strdup(spec->name);
    step->request = spec->request;
    if (spec->request.choices)
        g_byte_array_ref(spec->request.choices);
    step->created_at_ms = model->now_ms;
    start(model, room, step);
    note_change(model, step);
    forget_oldest(model, step->owner, most_bytes);
    return step;
}

static bool has_live_member(const struct job *job, uint32_t index)
{
    return job->settings.gang ? job_live(job) > 0 : task_is_live(task_find(job, index));
}

static bool was_lost_too_soon(const struct step *step)
{
    const struct task *task = task_find(step->owner->job, step->owner->index);
    return step->outcome.reason == REASON_LOST && step->outcome.exit_code == NO_EXIT_CODE && !step->outcome.signal &&
           task && task_is_live(task) && task->attempt->number == (uint32_t)step->attempt;
}

void step_renew(struct model *model, struct step *step)
{
    if (was_lost_too_soon(step)) {
        step->state = step->started_at_ms ? STEP_RUNNING : STEP_PENDING;
        step->outcome.reason = REASON_NONE;
        step->finished_at_ms = 0;
        note_change(model, step);
        start_pending(model, step->owner);
    } else if (!step_has_ended(step)) {
        step->heard_at_ms = model->now_ms;
        list_append(&model->unfinished_steps, &step->in_model);
    }
}

void step_finish(struct model *model, struct step *step, const struct task_status *outcome)
{
    assert(outcome->reason != REASON_NONE && !outcome->message && !outcome->output_tail);
    if (step->outcome.exit_code != NO_EXIT_CODE || step->outcome.signal)
        return;
    enum end_reason earlier = was_lost_too_soon(step) ? REASON_NONE : step->outcome.reason;
    step->outcome = *outcome;
    if (earlier) {
        step->outcome.reason = earlier;
        note_change(model, step);
        return;
    }
    end(model, step, outcome->reason);
    start_pending(model, step->owner);
}

void step_signal(struct model *model, struct step *step, int signal)
{
    assert(!step_has_ended(step));
    if (!step->signals)
        step->signals = g_new0(struct task_signals, 1);
    task_signals_add(step->signals, MAX(model->now_ms, task_signals_last_number(step->signals) + 1), signal);
    note_change(model, step);
}

void steps_cancel(struct model *model, const GPtrArray *steps)
{
    for (guint at = 0; at < steps->len; at++)
        end(model, steps->pdata[at], REASON_CANCELLED);
    if (steps->len > 0)
        start_pending(model, ((const struct step *)steps->pdata[0])->owner);
}

void steps_end_with(struct model *model, const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    const struct task_steps *owner = task_steps_find(job, step_owner_index(job, attempt->task->index));
    if (!owner || has_live_member(job, owner->index))
        return;
    enum end_reason reason = task_find(job, owner->index)->attempt->outcome.reason;
    LIST_EACH(struct step, step, &owner->unfinished, unfinished)
        end(model, step, reason == REASON_EXITED ? REASON_CANCELLED : reason);
}

static struct step *longest_silent(const struct model *model)
{
    return CONTAINER_OF(model->unfinished_steps.next, struct step, in_model);
}

int64_t steps_next_due_ms(const struct model *model)
{
    if (list_is_empty(&model->unfinished_steps))
        return NEVER;
    return model->steps_unheard ? model->now_ms : longest_silent(model)->heard_at_ms + STEP_LEASE_MS;
}

void steps_expire(struct model *model, size_t most_changes)
{
    if (model->steps_unheard)
        LIST_EACH(struct step, step, &model->unfinished_steps, in_model)
            step->heard_at_ms = model->now_ms;
    model->steps_unheard = false;
    while (steps_next_due_ms(model) <= model->now_ms && changes_count(model) < most_changes) {
        struct step *step = longest_silent(model);
        end(model, step, REASON_LOST);
        start_pending(model, step->owner);
    }
}
