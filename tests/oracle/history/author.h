/* Private to histories: makes up a script. */
#pragma once

#include "oracle/world/world.h"

/* What a history may contain. Each seed leaves some out, so that the rest meet more often. */
enum theme {
    THEME_TREE,
    THEME_MEMORY,
    THEME_GPUS,
    THEME_CUSTOM,
    THEME_LABELS,
    THEME_GANGS,
    THEME_MAXIMA,
    THEME_USER_LIMITS,
    THEME_POLICIES,
    THEME_FAILURES,
    THEME_CHURN,
    THEME_REPLICAS,
    THEME_DEPENDENCIES,
    THEME_SERVICES,
    THEME_IMAGES,
    THEME_PREEMPTION, /* this and the rest are in most histories */
    THEME_RESERVATIONS,
    THEME_GUARANTEES,
    THEME_TIME_LIMITS,
    THEME_COUNT
};

struct author {
    struct world *world;
    GRand *chance;
    GString *line;
    bool themes[THEME_COUNT];
    int nodes; /* that it draws names from */
    int scale; /* of counts and bounds: 1, or more on a large cluster */
    int jobs;  /* submitted so far */
};

/* Plays a history in the world until it ends or breaks a rule, and returns its script. */
GString *author_play(struct world *world, uint32_t seed);

/* From `least` to `most`, both included. */
int author_draw(struct author *author, int least, int most);
/* True so many times in a hundred. */
bool author_dares(struct author *author, int percent);
/* The same, and never without the theme. */
bool author_uses(struct author *author, enum theme theme, int percent);
void author_say(struct author *author, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says `before` and one of the choices, which are joined by "|". */
void author_pick(struct author *author, const char *before, const char *choices);

/* Each is drawn from those that the leader has, and is NULL if it has none. */
const struct queue *author_some_queue(struct author *author, bool leaf_only);
struct job *author_some_job(struct author *author, bool (*suits)(const struct job *job));

/* Each says one command. */
void author_event(struct author *author);
void author_new_queue(struct author *author);
void author_node(struct author *author, int number);
void author_queue(struct author *author, const char *path, bool is_leaf);
void author_job(struct author *author, const struct queue *leaf);
