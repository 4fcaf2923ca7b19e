/* Slurm's commands, as a client of Berth's API. Start here. docs/slurm.md says what users get.
 *
 * This program is such a command when it is called by that name. Each is data, as Berth's own are: its options are a
 * table, and the frame reads them, answers --help and --version, and reports a failure as "NAME: error: ...".
 *
 *     options.h     reads options against a table       values.h       time limits, sizes and moments
 *     allocation.h  a job in Slurm's terms              variables.h    the SLURM_* variables of a job
 *     job/          from options to a job's JSON        table.h        the list of commands
 *     step/         srun and salloc                     rows/          jobs as squeue, sacct and scancel see them
 *     cluster/      nodes and partitions                report/        columns, formats and order
 *     control/      the parts of scontrol */
#pragma once

#include "cli/remote.h"
#include "cli/slurm/options.h"

/* The release whose behaviour is followed. Tools choose their options by it. */
#define SLURM_RELEASE "22.05.8"
#define SLURM_CLUSTER "berth"
/* The row of --clusters in a command that changes something, which must not do so in a cluster that was not meant. */
#define SLURM_CLUSTERS_OPTION                                                                                 \
    {                                                                                                         \
        "clusters", 'M', SLURM_CLUSTER "|all", NULL, "CLUSTERS", OPTION_IGNORED, .alias = "cluster",          \
                                                                                 .form = SLURM_CLUSTER "|all" \
    }

struct slurm_call {
    const struct slurm_command *command;
    struct options *options;   /* from the variables and the command line */
    char **operands;           /* ends with NULL */
    struct invocation *remote; /* for cli/remote.h: the server and the token that the BERTH_* variables name */
    int exit_status;           /* if left at 0, a failure exits with 1 */
};

struct slurm_command {
    const char *name;
    const char *operands; /* for help; NULL if it takes none */
    const char *summary;
    struct slurm_syntax syntax;
    bool (*run)(struct slurm_call *call, struct error *error);
};

/* Runs it with the words after its name, and returns the exit status. */
int slurm_run(const struct slurm_command *command, char *const *words);
/* "NAME: error: ...", on stderr: for a failure after which the command goes on. */
void slurm_report(const struct slurm_call *call, const struct error *error);
