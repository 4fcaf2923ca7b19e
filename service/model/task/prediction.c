#include "service/model/task/prediction.h"

#include <math.h>

#include "base/hash.h"
#include "service/model/core/changes.h"
#include "service/model/user/habit.h"

/* To the scheduler shorter runs are this long, so that their jitter changes nothing. */
enum { RUN_LEAST_MS = 1000 };
/* The part of a mean that the latest task or habit makes up, and how many habits go into one. */
static const double LATEST_WEIGHT = 0.4;
enum { HABITS_BLENDED = 6 };
/* Predictions that differ by less than one part in so many are not worth telling apart. */
enum { PRECISION_BITS = 4 };
/* A task overruns if it runs so many times its prediction. That counts for so many times its run. */
enum { OVERRUN_FACTOR = 2, OVERRUN_COUNTS_FOR = 4 };

static const double FORESEEN_MOST_MS = 100 * 365 * 86400e3;

/* Added up, so higher is more alike. */
enum likeness { SAME_SIZE = 1, SAME_LIMIT = 2, SAME_NAME = 4, SAME_ARRAY = 8 };

static bool is_array(const struct job *job)
{
    return job->settings.count > 1 && !job->settings.gang;
}

static struct habit_key key_of(const struct job *job)
{
    const char *name = job_given_name(job);
    uint64_t size = job_step(job);
    BITS_EACH(kind, job->request->asked)
        size = (size * 31 + kind) * 1000003 + (uint64_t)job->request->resources.amount[kind];
    return (struct habit_key){name ? g_str_hash(name) : 0, (uint32_t)(size ^ size >> 32), job->settings.time_limit_ms,
                              is_array(job) ? job->id.counter : 0};
}

uint32_t prediction_fingerprint(const struct job *job)
{
    struct habit_key key = key_of(job);
    return hash_words(&key, sizeof key);
}

static unsigned likeness_of(const struct habit_key *one, const struct habit_key *other)
{
    return (one->size == other->size ? SAME_SIZE : 0) | (one->limit_ms == other->limit_ms ? SAME_LIMIT : 0) |
           (one->name == other->name ? SAME_NAME : 0) | (one->array && one->array == other->array ? SAME_ARRAY : 0);
}

/* The latest of the habits that are most like a job. */
struct like_habits {
    unsigned likeness, count;
    int64_t run_ms[HABITS_BLENDED];
};

static struct like_habits find_like(const struct job *job, int64_t least_ms)
{
    struct like_habits like = {0};
    const struct habits *habits = job->account->quota->habits;
    if (!habits || job_is_service(job))
        return like;
    struct habit_key key = key_of(job);
    unsigned exact = likeness_of(&key, &key);
    for (guint at = 0; at < habits->latest_first->len && like.likeness < exact; at++) {
        const struct habit *habit = habits->latest_first->pdata[at];
        unsigned likeness = likeness_of(&key, &habit->key);
        if (likeness > like.likeness)
            like = (struct like_habits){likeness};
        if (likeness == like.likeness && like.count < HABITS_BLENDED)
            like.run_ms[like.count++] = MAX(habit->run_ms, least_ms);
    }
    return like;
}

static int64_t move_towards(int64_t mean_ms, int64_t run_ms, double weight)
{
    return run_ms == mean_ms ? mean_ms : llround((double)mean_ms * pow((double)run_ms / (double)mean_ms, weight));
}

static int64_t blend(const struct like_habits *like)
{
    int64_t mean_ms = like->run_ms[like->count - 1];
    for (unsigned added = 2; added <= like->count; added++)
        mean_ms = move_towards(mean_ms, like->run_ms[like->count - added], MAX(1.0 / added, LATEST_WEIGHT));
    return mean_ms;
}

static int64_t predict(const struct job *job, int64_t least_ms)
{
    struct like_habits like = find_like(job, least_ms);
    int64_t run_ms = like.count > 0 ? blend(&like) : NEVER;
    return run_ms == NEVER ? NEVER : MIN(run_ms, job->settings.time_limit_ms);
}

int64_t prediction_run_ms(const struct job *job)
{
    return predict(job, RUN_LEAST_MS);
}

static struct habit *latest_habit(const struct job *job)
{
    const struct habits *habits = job->account->quota->habits;
    return habits ? habits->latest_first->pdata[0] : NULL;
}

static int64_t round_up(int64_t run_ms)
{
    int64_t step_ms = INT64_C(1) << MAX((int)g_bit_storage((gulong)run_ms) - 1 - PRECISION_BITS, 0);
    return (run_ms + step_ms - 1) / step_ms * step_ms;
}

int64_t prediction_relied_on_ms(const struct job *job)
{
    int64_t limit_ms = job->settings.time_limit_ms;
    struct like_habits like = find_like(job, RUN_LEAST_MS);
    /* That two jobs both lack a limit says nothing about them. */
    if (like.likeness < (limit_ms == NEVER ? SAME_NAME : SAME_LIMIT))
        return NEVER;
    int64_t run_ms = blend(&like);
    run_ms = round_up(MAX(run_ms, latest_habit(job)->overrun.run_ms));
    return run_ms < limit_ms ? run_ms : NEVER;
}

static int64_t outlast(int64_t run_ms, int64_t elapsed_ms)
{
    while (run_ms <= elapsed_ms)
        run_ms *= 2;
    return run_ms;
}

int64_t prediction_attempt_end_ms(const struct attempt *attempt, int64_t run_ms, int64_t now_ms)
{
    int64_t ends_by_ms = attempt_ends_by_ms(attempt);
    run_ms = outlast(MAX(run_ms, 1), now_ms - attempt->assigned_at_ms);
    return run_ms < attempt_time_limit_ms(attempt) ? MIN(attempt->assigned_at_ms + run_ms, ends_by_ms) : ends_by_ms;
}

int64_t prediction_job_end_ms(const struct job *job, int64_t now_ms)
{
    int64_t run_ms = job_live(job) > 0 ? predict(job, 1) : NEVER;
    if (run_ms == NEVER)
        return NEVER;
    /* The latest to be placed stands for all that run, so that a large array costs no more than one task. */
    int64_t began_ms = job->run->placed_at_ms;
    int64_t latest_ms = outlast(MAX(run_ms, RUN_LEAST_MS), now_ms - began_ms);
    int64_t end_ms = began_ms + MIN(latest_ms, job->settings.time_limit_ms);
    int64_t waves = job->settings.gang ? 0 : (job->pending + job_live(job) - 1) / job_live(job);
    return (double)waves * (double)run_ms < FORESEEN_MOST_MS ? MAX(end_ms, now_ms) + waves * run_ms : NEVER;
}

void prediction_note_reliance(struct attempt *attempt)
{
    int64_t run_ms = prediction_relied_on_ms(attempt->task->job);
    if (run_ms != NEVER)
        attempt->relied_on_s = (uint32_t)MIN((run_ms + 999) / 1000, UINT32_MAX);
}

/* An overrun is dropped only here, so predictions do not change with time alone. Returns whether they have changed. */
static bool review_overrun(struct model *model, const struct attempt *attempt, int64_t run_ms)
{
    struct habit *latest = latest_habit(attempt->task->job);
    if (!latest)
        return false;
    struct overrun before = latest->overrun;
    struct overrun after = before.counts_until_ms > model->now_ms ? before : (struct overrun){0};
    if (attempt->relied_on_s > 0 && run_ms > INT64_C(1000) * OVERRUN_FACTOR * attempt->relied_on_s) {
        after.run_ms = MAX(after.run_ms, run_ms);
        after.counts_until_ms = MAX(after.counts_until_ms, model->now_ms + OVERRUN_COUNTS_FOR * run_ms);
    }
    latest->overrun = after;
    if (after.run_ms != before.run_ms || after.counts_until_ms != before.counts_until_ms)
        changes_note(model, RECORD_HABIT, latest, &latest->stored);
    return after.run_ms != before.run_ms;
}

/* A task that failed or was stopped says little about one that runs its course. A gang counts once. */
static bool teaches(const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    if (job_is_service(job) || (job->settings.gang && attempt->task->index > 0) || attempt->stop_reason != REASON_NONE)
        return false;
    return attempt->outcome.reason == REASON_TIME_LIMIT ||
           (attempt->outcome.reason == REASON_EXITED && attempt->outcome.exit_code == 0);
}

/* An array's tasks all count the same, so that its mean settles, and the mean is arithmetic, so that it adds up to the
 * array's length. */
static int64_t mean_with(const struct habit *habit, int64_t run_ms)
{
    if (habit->count == 1)
        return run_ms;
    if (habit->key.array)
        return habit->mean_ms + llround((double)(run_ms - habit->mean_ms) / (double)habit->count);
    return move_towards(habit->mean_ms, run_ms, MAX(1 / (double)habit->count, LATEST_WEIGHT));
}

/* Returns whether the scheduler's predictions may have changed. */
static bool add_run(struct model *model, const struct job *job, int64_t run_ms)
{
    struct habit_key key = key_of(job);
    const struct habit *latest = latest_habit(job);
    struct habit *habit = habit_renew(model, job->account->quota, &key);
    int64_t before_ms = habit->run_ms;
    bool is_new = habit->count++ == 0;
    habit->mean_ms = mean_with(habit, run_ms);
    if (is_new || llabs(habit->mean_ms - before_ms) > before_ms >> PRECISION_BITS)
        habit->run_ms = habit->mean_ms;
    return habit != latest || is_new || MAX(habit->run_ms, RUN_LEAST_MS) != MAX(before_ms, RUN_LEAST_MS);
}

void prediction_learn(struct model *model, const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    int64_t run_ms = MAX(attempt->finished_at_ms - attempt->assigned_at_ms, 1);
    bool has_changed = review_overrun(model, attempt, run_ms);
    has_changed |= teaches(attempt) && add_run(model, job, run_ms);
    if (has_changed)
        ANNOUNCE(model, habits_changed, job->account->quota);
}
