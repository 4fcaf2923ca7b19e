/* Private to the world: one command of a script, and the functions that carry commands out. */
#pragma once

#include "oracle/world/world.h"

/* "VERB SUBJECT flag key=value ...". A reader takes the word that it reads; one that is left over is a mistake. */
struct command {
    struct world *world;
    struct model *model; /* the leader's */
    const char *subject;
    char **words;
};

/* The value of `key`, "" for a flag, or NULL. */
const char *command_text(struct command *command, const char *key);
bool command_flag(struct command *command, const char *key);
double command_number(struct command *command, const char *key, double absent);
int64_t command_integer(struct command *command, const char *key, int64_t absent);
/* "never" is NEVER. */
int64_t command_duration(struct command *command, const char *key, int64_t absent_ms);
int64_t command_parse_duration(struct command *command, const char *text);
int command_choice(struct command *command, const char *key, const char *const *names);
/* Cores, MiB, GPUs, counts or percentages: "PREFIX.cpu=1.5", or "PREFIX=50%" for every resource. */
struct bound_setting command_bound(struct command *command, const char *prefix);
/* The same without prefix or percentages. */
struct resources command_resources(struct command *command);
/* The next word that starts with `prefix`, without it, or NULL. It may be cut up in place. */
char *command_prefixed(struct command *command, const char *prefix);

/* Each returns false, having changed nothing, if it is refused. */
typedef bool command_handler(struct command *command);
command_handler play_queue, play_delete_queue;
command_handler play_node, play_beat, play_cordon, play_uncordon, play_drain, play_disable, play_silence, play_lose,
    play_delete_node, play_unmount;
command_handler play_submit, play_patch, play_cancel, play_requeue;
command_handler play_rerun, play_scale, play_revise;
command_handler play_end, play_vanish, play_obey;
command_handler play_quiet, play_finish_all;

/* A job from a command's words. What it points to is in `owned`. */
bool command_job_spec(struct command *command, struct job_spec *spec, GPtrArray *owned);
/* The part of that which reads "after=a,b:failure ports=2 service batch=2 healthy_after=1m script=x env=e inherit=i".
 */
bool command_flow_spec(struct command *command, struct job_spec *spec, GPtrArray *owned);
/* Under the command's subject as its name. */
bool play_submit_spec(struct command *command, const struct job_spec *spec);
