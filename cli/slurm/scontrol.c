/* scontrol: shows and changes jobs, nodes and partitions. Its parts are in control/. */
#include "cli/slurm/control/control.h"

static const struct slurm_option OPTIONS[] = {
    {"oneliner", 'o', NULL, "Each record on one line"},
    {"all", 'a', .treatment = OPTION_IGNORED},
    SLURM_CLUSTERS_OPTION,
    {"details", 'd', .treatment = OPTION_IGNORED},
    {"federation", .treatment = OPTION_IGNORED},
    {"future", 'F', .treatment = OPTION_IGNORED},
    {"hide", .treatment = OPTION_IGNORED},
    {"local", .treatment = OPTION_IGNORED},
    {"quiet", 'Q', .treatment = OPTION_IGNORED},
    {"sibling", .treatment = OPTION_IGNORED},
    {"verbose", 'v', .treatment = OPTION_IGNORED},
    {"uid", 'u', "USER", "use that user's token", .treatment = OPTION_REFUSED},
    {NULL},
};

static bool ping(struct slurm_call *call, char **words, struct error *error)
{
    (void)words;
    g_autoptr(cJSON) caller = remote_get(call->remote, "/v1/whoami", error);
    printf("Slurmctld(primary) at %s is %s\n", invocation_text(call->remote, "server"), caller ? "UP" : "DOWN");
    return caller != NULL;
}

static bool version(struct slurm_call *call, char **words, struct error *error)
{
    (void)call, (void)words;
    return puts("slurm " SLURM_RELEASE) != EOF || error_system(error, "cannot write the output");
}

static const struct keyword {
    const char *name;
    size_t least; /* of its letters */
    control_action *act;
} KEYWORDS[] = {
    {"show", 3, control_show},
    {"update", 1, control_update},
    {"hold", 4, control_hold},
    {"holdu", 5, control_hold},
    {"uhold", 2, control_hold},
    {"release", 3, control_release},
    {"requeue", 3, control_requeue},
    {"requeuehold", 8, control_requeue_held},
    {"ping", 3, ping},
    {"version", 4, version},
};

static bool run(struct slurm_call *call, struct error *error)
{
    char **words = call->operands;
    if (!words[0])
        return error_invalid(error, NULL, "give a command, such as \"show job\"; `scontrol --help` lists them");
    for (const struct keyword *keyword = KEYWORDS; keyword < KEYWORDS + G_N_ELEMENTS(KEYWORDS); keyword++)
        if (control_word_is(words[0], keyword->name, keyword->least))
            return keyword->act(call, words + 1, error);
    return error_invalid(error, NULL, "Berth does not support the command \"%s\"; `scontrol --help` lists its own",
                         words[0]);
}

const struct slurm_command slurm_scontrol = {"scontrol",
                                             "show|update|hold|release|requeue|requeuehold|ping ...",
                                             "Show and change jobs, nodes and partitions",
                                             {OPTIONS},
                                             run};
