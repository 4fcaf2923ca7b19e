/* Private to the model: the steps that its transitions and its records share. None of these notes a change for a
 * commit, unless it says so. */
#pragma once

#include "service/model/core/changes.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"
#include "service/model/user/schedule.h"

/* The queue of a canonical path, deleted or not. One that is new is deleted until queue_configure(). */
struct queue *queue_intern(struct model *model, const char *path);
/* Takes the settings, and puts the queue in the tree, along with any ancestor that is missing. */
void queue_configure(struct model *model, struct queue *queue, struct queue_settings settings);
/* Takes the subtree out of the tree. */
void queue_retire(struct model *model, struct queue *queue);
void queue_free(gpointer pointer);
void queue_forget_if_unused(struct model *model, struct queue *queue);
bool queue_is_built_in(const struct queue *queue);
/* Works out `inherited` for the subtree. */
void queue_inherit(struct queue *queue);
/* The name of a setting in use that only a leaf may have, or NULL. */
const char *queue_settings_leaf_only(const struct queue_settings *settings);
bool queue_settings_check(const struct queue_settings *settings, const struct resource_kinds *kinds, bool is_leaf,
                          struct error *error);

struct account *account_acquire(struct model *model, struct queue *queue, const char *user);
void account_release(struct model *model, struct account *account);
double account_weight(const struct queue *queue, const char *user);

struct quota *quota_acquire(struct model *model, const char *user);
void quota_release(struct model *model, struct quota *quota);
void quota_free(gpointer pointer);
/* Brings what the job counts for up to date. */
void quota_count_job(struct job *job);
/* `times` is 1 or -1. */
void quota_count_schedule(struct model *model, const struct schedule_settings *settings, int times);
/* The oldest ended job of a user who is over their limit, or NULL. */
struct job *quota_job_to_forget(const struct model *model);

/* Those of the kinds that a node offers or a queue names. */
resource_set kinds_offered(const struct model *model, resource_set asked);
/* Call it when those may have changed. */
void unoffered_review(struct model *model);
void demand_count_unoffered(struct queue *queue, const struct request *request, int64_t tasks);
/* Notes the changes. */
void unoffered_advance(struct model *model, size_t most_changes);

void job_index(struct model *model, struct job *job);
void job_unindex(struct model *model, const struct job *job);
void job_set_details(struct job *job, struct bytes details);
void job_details_encode(GString *out, const struct job_details *details);
bool job_details_are_sound(struct bytes encoded);
void job_drop_inherited_env(struct job *job);
/* Both make it if it is missing. */
struct job_run *job_run(struct job *job);
struct job_extras *job_extras(struct job *job);
/* For a job that holds no reservation. Announces it. */
void job_set_request(struct model *model, struct job *job, struct request *request);
/* Brings the job's state and every total that depends on it up to date, and announces it. Ends each transition. */
void job_settle(struct model *model, struct job *job);
/* The same, where a job that becomes ready has been so since an earlier time. */
void job_settle_since(struct model *model, struct job *job, int64_t ready_since_ms);
/* What cancellation means for the live attempts follows from the job's record alone. */
void job_stop_cancelled(struct model *model, struct job *job);
/* Finds a purged job too. */
struct job *job_lookup(struct model *model, struct id id);
void job_remove(struct model *model, struct job *job);

void dependency_attach(struct model *model, struct job *job, const struct dependency *after, size_t count);
/* A job listens for the ends of those that it awaits, from when it enters the model until its verdict or its end. */
void dependency_listen(struct model *model, struct job *job);
void dependency_stop_listening(struct model *model, struct job *job);
void dependency_note_end(struct model *model, struct job *job);
bool dependency_has_news(const struct model *model);
/* Notes the changes. */
void dependency_spread_news(struct model *model, size_t most_changes);

void rerun_attach(struct job *job, const struct job *original);
bool rerun_skips(const struct job *job, uint32_t index);

void service_attach(struct job *job, const struct service_settings *settings);
void service_free(struct model *model, struct service *service);
GTree *service_index_create(void);
/* Puts an unfinished service in the index of names, and takes an ended one out. */
void service_index(struct model *model, struct job *job);
void service_set_count(struct model *model, struct job *job, uint32_t count);

/* A job's extras are each one field of its record, absent (and then applied as empty) if the job has none. */
void dependency_encode(GString *out, unsigned tag, const struct job *job);
bool dependency_apply(struct model *model, struct job *job, struct bytes encoded);
void rerun_encode(GString *out, unsigned tag, const struct job *job);
bool rerun_apply(struct job *job, struct bytes encoded);
void service_encode(GString *out, unsigned tag, const struct job *job);
bool service_apply(struct model *model, struct job *job, struct bytes encoded);

/* Among the earlier ones. `service` may be NULL. */
const struct revision *revision_find(const struct service *service, uint32_t number);
void revision_release(struct model *model, struct revision *revision);
/* Rolls back the change, if any, that this attempt's own failure speaks against. This and the next note the change. */
void revision_judge_failure(struct model *model, const struct attempt *attempt);
void revision_forget_unused(struct model *model, struct service *service);

/* Both take any job. The first has a service reviewed; the second only one that still has something under way. */
void rollout_attend(struct model *model, const struct job *job);
void rollout_note_change(struct model *model, const struct job *job);
void rollout_forget(struct model *model, struct service *service);
/* Notes the changes. */
void rollout_advance(struct model *model, size_t most_changes);
int64_t rollout_next_due_ms(const struct model *model);

/* Before the attempt occupies the node. If the node has too few left, the attempt lacks ports and fails to launch. */
void ports_assign(struct attempt *attempt, const struct node *node);
bool ports_are_lacking(const struct attempt *attempt);

GTree *usage_totals_create(void);
/* Adds an attempt that has just ended, and notes the changes. */
void usage_charge(struct model *model, const struct attempt *attempt);

GTree *schedule_tree_create(void);

void task_find_first_fresh(struct job *job);
struct task *task_materialise(struct job *job, uint32_t index);
/* A task's `end` and `retry_at_ms`, and whether it is live, change only between these two. */
void task_uncount(struct model *model, struct task *task);
void task_count(struct model *model, struct task *task);
/* Notes the change, and announces it. */
void task_changed(struct model *model, struct task *task);
/* Takes it out of every count, and frees it. The caller takes it out of its job's table. */
void task_discard(struct model *model, struct task *task);
void task_free(struct model *model, struct task *task);
void task_end_backoffs(struct model *model);
int64_t task_next_backoff_end_ms(const struct model *model);

void attempt_occupy(struct model *model, struct attempt *attempt, struct node *node);
void attempt_vacate(struct model *model, struct attempt *attempt);
void attempt_mark_stopping(struct model *model, struct attempt *attempt, enum end_reason reason, int32_t grace_ms,
                           int64_t at_ms);
/* Orders every live attempt of the job to stop that has not been told to, and notes the changes. */
void attempt_stop_gang(struct model *model, struct job *job, enum end_reason reason, bool interrupted);
/* Frees it and all before it. */
void attempt_free(struct model *model, struct attempt *attempt);
/* Decides for a gang that has no live member left, and notes the changes. */
void gang_judge(struct model *model, struct job *job);

struct node *node_add(struct model *model, const char *name);
void node_count_attempts(struct model *model, struct node *node, int more);
/* A node's capacity, cordon, loss, rest and drain change only between these two. The second announces it. */
void node_uncount(struct model *model, struct node *node);
void node_count(struct model *model, struct node *node);
/* Each returns whether the value was another. The labels are taken. */
bool node_set_labels(struct node *node, struct labels *labels);
bool node_set_address(struct node *node, const char *address);
/* In place of node_count(), on the leader: notes the change too, and ends the reservations that it voids. */
void node_changed(struct model *model, struct node *node);
/* Notes the change, if there is one. */
void node_judge_launch(struct model *model, struct node *node, const struct task_status *outcome);
void node_remove(struct model *model, struct node *node);
void node_free(gpointer pointer);
void node_end_rests(struct model *model);
void node_enforce_drains(struct model *model, size_t most_changes);
int64_t node_next_due_ms(const struct model *model);

/* Notes the deletions. */
void reservation_release_all(struct model *model, struct job *job);
/* Lets go of all that it holds, and frees it. */
void reservation_discard(struct model *model, struct reservation *reservation);
void reservation_free(struct reservation *reservation);

void idempotency_expire(struct model *model, size_t most_changes);
int64_t idempotency_next_due_ms(const struct model *model);
void idempotency_free(gpointer record);
void token_free(gpointer pointer);
guint token_hash(gconstpointer hash);
gboolean token_hashes_equal(gconstpointer one, gconstpointer other);

void trim_jobs(struct model *model, const struct retention *retention, size_t most_changes);
int64_t trim_next_due_ms(const struct model *model, const struct retention *retention);
/* Keeps the job's place among the ended ones, or takes it out. */
void trim_track(struct model *model, struct job *job, bool ended);
