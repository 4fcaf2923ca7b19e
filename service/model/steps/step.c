#include "service/model/steps/step.h"

#include "service/model/core/changes.h"
#include "service/model/job/retention.h"

enum { MEMBER_BYTES = 48 };

const char *const STEP_STATE_NAMES[] = {"pending", "running", "succeeded", "failed", "cancelled", NULL};

static int compare_numbers(gconstpointer one, gconstpointer other, void *unused G_GNUC_UNUSED)
{
    return (one > other) - (one < other);
}

static void clear_member(void *member)
{
    g_ref_string_release(((struct step_member *)member)->node);
}

static void free_step(void *pointer)
{
    struct step *step = pointer;
    list_remove(&step->unfinished);
    list_remove(&step->in_model);
    g_clear_pointer(&step->request.choices, g_byte_array_unref);
    g_array_unref(step->members);
    g_free(step->signals);
    g_free(step->name);
    g_free(step);
}

static void free_owner(void *owner)
{
    g_tree_unref(((struct task_steps *)owner)->all);
    g_free(owner);
}

struct task_steps *task_steps_find(const struct job *job, uint32_t index)
{
    return job_steps(job) ? g_tree_lookup(job_steps(job)->by_task, GUINT_TO_POINTER(index)) : NULL;
}

struct step *step_find(const struct job *job, uint32_t index, uint32_t number)
{
    const struct task_steps *owner = task_steps_find(job, index);
    return owner ? g_tree_lookup(owner->all, GUINT_TO_POINTER(number)) : NULL;
}

struct step *step_from(const struct job *job, uint32_t index, uint32_t number)
{
    GTreeNode *task = job_steps(job) ? g_tree_lower_bound(job_steps(job)->by_task, GUINT_TO_POINTER(index)) : NULL;
    for (; task; task = g_tree_node_next(task)) {
        const struct task_steps *owner = g_tree_node_value(task);
        GTreeNode *found = g_tree_lower_bound(owner->all, GUINT_TO_POINTER(owner->index == index ? number : 0));
        if (found)
            return g_tree_node_value(found);
    }
    return NULL;
}

int64_t step_bytes(const char *name, uint32_t member_count)
{
    return QUOTA_RECORD_BYTES + quota_text_bytes(name) + (int64_t)member_count * MEMBER_BYTES;
}

static struct task_steps *add_owner(struct job *job, uint32_t index)
{
    struct job_extras *extras = job_ensure_extras(job);
    if (!extras->steps) {
        extras->steps = g_new0(struct job_steps, 1);
        extras->steps->by_task = g_tree_new_full(compare_numbers, NULL, NULL, free_owner);
    }
    struct task_steps *owner = g_new(struct task_steps, 1);
    *owner = (struct task_steps){job, index, g_tree_new_full(compare_numbers, NULL, NULL, free_step)};
    list_init(&owner->unfinished);
    g_tree_insert(extras->steps->by_task, GUINT_TO_POINTER(index), owner);
    return owner;
}

struct step *step_add(struct job *job, uint32_t index, int32_t number)
{
    struct task_steps *owner = task_steps_find(job, index);
    struct step *step = g_new(struct step, 1);
    *step = (struct step){owner ? owner : add_owner(job, index), number, .outcome.exit_code = NO_EXIT_CODE,
                          .members = g_array_new(FALSE, FALSE, sizeof(struct step_member))};
    g_array_set_clear_func(step->members, clear_member);
    g_tree_insert(step->owner->all, GINT_TO_POINTER(number), step);
    job_steps(job)->count++;
    return step;
}

static void count_bytes(struct step *step, int64_t bytes)
{
    step->owner->bytes += bytes - step->counted_bytes;
    job_steps(step->owner->job)->bytes += bytes - step->counted_bytes;
    step->counted_bytes = bytes;
    retention_count_bytes(step->owner->job);
}

/* Only a load, or a lost step that comes back, has to look further than the last. */
static void file_by_number(struct step *step)
{
    struct list *head = &step->owner->unfinished, *next = head;
    while (next->previous != head && CONTAINER_OF(next->previous, struct step, unfinished)->number > step->number)
        next = next->previous;
    list_append(next, &step->unfinished);
}

void step_refresh(struct model *model, struct step *step)
{
    if (step_has_ended(step)) {
        list_remove(&step->unfinished);
        list_remove(&step->in_model);
    } else if (!list_is_linked(&step->unfinished)) {
        file_by_number(step);
        step->heard_at_ms = model->now_ms;
        list_append(&model->unfinished_steps, &step->in_model);
    }
    const GByteArray *choices = step->request.choices;
    count_bytes(step, step_bytes(step->name, step->members->len) + (choices ? choices->len : 0));
    ANNOUNCE(model, step_changed, step->owner->job);
}

void step_remove(struct step *step)
{
    struct task_steps *owner = step->owner;
    count_bytes(step, 0);
    job_steps(owner->job)->count--;
    g_tree_remove(owner->all, GINT_TO_POINTER(step->number));
    if (g_tree_nnodes(owner->all) == 0)
        g_tree_remove(job_steps(owner->job)->by_task, GUINT_TO_POINTER(owner->index));
}

bool steps_purge(struct model *model, struct job *job, size_t most_changes)
{
    for (struct step *step; (step = step_from(job, 0, 0)); step_remove(step)) {
        if (changes_count(model) >= most_changes)
            return false;
        changes_note_deletion(model, RECORD_STEP, step, &step->stored);
    }
    return true;
}

void steps_free(struct job *job)
{
    if (job_steps(job))
        g_tree_unref(job_steps(job)->by_task);
    g_free(job_steps(job));
}
