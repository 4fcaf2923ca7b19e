/* A job's details: its name, command, environment and other texts, which the scheduler never reads. A job keeps them
 * packed (packed.h), so a detail that is absent costs no memory, a large one is shared with the jobs that have the
 * same, and a waiting job is two small allocations. */
#pragma once

#include "service/model/job/job.h"

/* The details that are looked at without decoding the rest. */
enum {
    JOB_TAG_NAME = 1,
    JOB_TAG_COMMAND_TEXT = 2,
    JOB_TAG_LABEL = 4,
    JOB_TAG_PORT = 8,
    JOB_TAG_INHERITED_ENV = 11,
    JOB_TAG_IMAGE = 12,
    JOB_TAG_INDICES = 24,
    JOB_TAG_REQUEUE_ON = 25,
    JOB_TAG_UPLOAD = 30,
    JOB_TAG_NOTIFY = 31,
};

/* What the job's task 0 reads. The first is "none". */
extern const char *const JOB_INPUT_NAMES[];

enum output_mode { OUTPUT_APPEND, OUTPUT_TRUNCATE };

struct job_details {
    const char *name;
    struct command_line command, health_check;
    const char **labels, **env, **inherited_env, **ports;
    const char *cwd, *output;
    const char *upload; /* its digest */
    const char **args;
    const char *umask; /* octal digits */
    struct {
        int32_t open_files;                                   /* 0: not given */
        int64_t locked_memory_bytes, stack_bytes, core_bytes; /* each may be UNSET or UNITS_UNLIMITED */
    } limits;
    int input; /* an index in JOB_INPUT_NAMES */
    const char *image, **mounts;
    const char *indices;
    const char **requeue_on;
    const char **notify; /* see notify.h */
    bool mpi;
    struct {
        int32_t signal; /* or 0 */
        int64_t before_ms;
        bool steps; /* they get it, and the task does not */
    } warn;
    const char *error_output, *input_file;
    enum output_mode output_mode;
    const char **whole; /* the names of resources */
};

/* Its texts point into the job. */
struct job_details *job_details(const struct job *job);
/* For what job_details() and attempt_details() return. */
void job_details_free(struct job_details *details);
typedef struct job_details job_details_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_details_t, job_details_free)

/* Only the details of these rows, at a cost that does not grow with the others' shared texts. The rest are zero.
 * Release each with field_clear(). */
struct job_details job_details_read(const struct job *job, const struct field *const *rows, size_t count);

/* A script is private to its user, where a plain command is public, as it is in `ps`. `command_text` may be NULL. */
bool job_command_is_script(const char *command_text);
/* The start of the command, or else of the image, as one line. Free it. */
char *job_default_name(const struct job_details *details);

/* These allocate nothing, for filters. NULL when absent. */
const char *job_given_name(const struct job *job);
const char *job_image(const struct job *job);
const char *job_upload(const struct job *job);
const char *job_given_indices(const struct job *job);
const char *job_label(const struct job *job, const char *name);
bool job_has_notify(const struct job *job);
/* Whether its `requeue_on` has that outcome. */
bool job_requeues_on(const struct job *job, const char *outcome);
/* How much job_label() may have to read. */
size_t job_label_search_bytes(const struct job *job);
/* The name for those who may not see the job's script. */
const char *job_public_name(const struct job *job);

/* ---- Only for the model */

void job_details_encode(GString *out, const struct job_details *details);
/* Of encoded or stored details. It does not look into shared texts. */
bool job_details_are_sound(struct bytes encoded);
struct packed_details job_details_pack(struct model *model, const char *user, const struct job_details *details);
/* Its texts point into `packed`. */
struct job_details *job_details_unpack(const struct packed_details *packed);
/* By content, whichever parts of it are shared. */
bool job_details_equal(const struct packed_details *packed, const struct job_details *details);

/* Takes them in place of those that the job had, and sets its `port_count` and `has_inherited_env`. */
void job_set_details(struct model *model, struct job *job, struct packed_details details);
/* Makes the job's name private if it comes from its script. It may read all of the script. */
void job_hide_name_from_script(struct job *job);
void job_drop_inherited_env(struct model *model, struct job *job);
