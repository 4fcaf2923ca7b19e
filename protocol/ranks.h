/* What a step's client and its runner on a member say to each other. The processes of a step are its ranks. A stream of
 * the kind `step` starts the runner, whose input and output carry these frames. So a member takes one stream for a
 * step, however many ranks it has, and no limit on a greeting bounds their command or their environment.
 *
 * A frame is its kind in a byte, a number and a length in four bytes each, highest first, and so many bytes. A reader
 * skips a kind that it does not know. */
#pragma once

#include "protocol/task_status.h"

/* The command of this program that is the runner. */
#define RANKS_COMMAND "ranks"

/* These numbers travel. */
enum rank_frame_kind {
    /* To the runner. */
    RANK_SETUP = 1, /* first, and once: a rank_setup */
    RANK_START,     /* a rank_order, for the rank of that number */
    RANK_INPUT,     /* for each rank that takes it; no bytes are its end. See RANK_INPUT_WINDOW. */
    RANK_SIGNAL,    /* of that number, for every rank */
    RANK_STOP,      /* the task's stop signal for every rank, unless they have had it */
    RANK_RESIZE,    /* the number is the terminal's rows above 16 bits of columns */

    /* From it. */
    RANK_OUTPUT = 32,
    RANK_ERRORS,
    RANK_TAKEN, /* so many more bytes of the input have gone to every rank that takes it */
    RANK_EXIT,  /* a task_status, for the rank of that number. It is cancelled if it has had the stop signal. */
};

enum { RANK_FRAME_HEAD = 9, RANK_FRAME_MAX = 64 << 20, RANK_LIMIT_COUNT = 10, RANK_AS_TASK = -2 };

/* The most input that may wait to be taken. So the runner can always read on, and no signal is stuck behind input. */
enum { RANK_INPUT_WINDOW = 1 << 20 };

struct rank_frame {
    enum rank_frame_kind kind;
    uint32_t number;
    struct bytes bytes;
};

void rank_frame_put(GString *out, struct rank_frame frame);
/* Takes a frame off the front of `rest`, if a whole one is there. It points into the same bytes. */
bool rank_frame_take(struct bytes *rest, struct rank_frame *frame);

/* What a member's ranks have in common. It owns its texts and lists, as does an order. */
struct rank_setup {
    int32_t count; /* of the orders that follow */
    GPtrArray *command;
    /* These replace the task's variables. With `drops_environment` only those stay that tell of the member. */
    GPtrArray *environment;
    bool drops_environment;
    char *pid_variable; /* NULL, or the name of one to hold each rank's own pid */
    char *cwd;
    bool searches_cwd;                     /* for a program that is not on the PATH */
    int64_t umask;                         /* or RANK_AS_TASK */
    int64_t soft_limits[RANK_LIMIT_COUNT]; /* by RANK_LIMITS; each may be RANK_AS_TASK, or -1 for no limit */
    int32_t label_width;                   /* of the rank's number before each line, or 0 for none */
    bool is_unbuffered;                    /* output does not wait for the end of its line */
    bool appends;                          /* to files */
};

struct rank_order {
    GPtrArray *command; /* empty for the setup's */
    GPtrArray *variables;
    int32_t cores; /* that it has to itself */
    uint64_t gpus; /* the member's devices that it sees */
    /* Files on the node, or NULL for the client's streams. The two of output may be one. */
    char *input, *output, *errors;
    bool takes_input;      /* the client's; otherwise it has none */
    int32_t terminal_size; /* as in RANK_RESIZE, or 0 for no terminal */
};

extern const struct protocol_field RANK_SETUP_FIELDS[], RANK_ORDER_FIELDS[];
/* As setrlimit() numbers them. */
extern const int RANK_LIMITS[RANK_LIMIT_COUNT];

/* A frame whose bytes are a record of one of those tables. */
void rank_frame_put_record(GString *out, enum rank_frame_kind kind, uint32_t number,
                           const struct protocol_field *fields, const void *record);
