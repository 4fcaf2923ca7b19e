#include <string.h>

#include "oracle/world/command.h"

static bool play_wait(struct command *command)
{
    int64_t duration_ms = command_parse_duration(command, command->subject);
    if (duration_ms != NEVER)
        world_set_time(command->world, command->model->now_ms + duration_ms);
    return true;
}

static bool play_rounds(struct command *command)
{
    command->world->rounds_allowed = g_ascii_strtoll(command->subject, NULL, 10);
    return true;
}

static bool play_commits(struct command *command)
{
    command->world->commit_size = MAX(g_ascii_strtoull(command->subject, NULL, 10), 1);
    return true;
}

static bool play_retain(struct command *command)
{
    command->world->retention =
        (struct retention){command_duration(command, "time", NEVER), command_integer(command, "tasks", NEVER)};
    return true;
}

static bool play_fail_over(struct command *command)
{
    world_fail_over(command->world);
    return true;
}

static bool play_restart(struct command *command)
{
    world_fail_over(command->world);
    world_fail_over(command->world);
    return true;
}

static const struct verb {
    const char *name;
    command_handler *play;
    bool has_subject;
} VERBS[] = {
    {"queue", play_queue, true}, /* PATH, and all of its settings */
    {"delete-queue", play_delete_queue, true},
    {"node", play_node, true}, /* NAME cpu=8 @rack=r1: a heartbeat with resources and labels */
    {"beat", play_beat, true}, /* a heartbeat that lists all of the node's attempts */
    {"cordon", play_cordon, true},
    {"uncordon", play_uncordon, true},
    {"drain", play_drain, true},     /* NAME [deadline=1m] */
    {"disable", play_disable, true}, /* NAME gpus=BITS */
    {"silence", play_silence, true},
    {"lose", play_lose, true},
    {"delete-node", play_delete_node, true},
    {"submit", play_submit, true}, /* NAME count=2 cpu=0.5 @rack=r1,r2 @rack!=r3 @host<2 */
    {"patch", play_patch, true},
    {"rerun", play_rerun, true},     /* NAME of=JOB */
    {"scale", play_scale, true},     /* SERVICE count=3 */
    {"revise", play_revise, true},   /* SERVICE [command=v2 | script=x] [cpu=2] */
    {"cancel", play_cancel, true},   /* JOB or JOB.INDEX */
    {"requeue", play_requeue, true}, /* JOB.INDEX */
    {"end", play_end, true},         /* JOB or JOB.INDEX [exit=1] [reason=launch_failed] [outage] [tail=text] */
    {"vanish", play_vanish, true},   /* JOB.INDEX: its node leaves it out of `running` */
    {"unmount", play_unmount, true}, /* NODE job=JOB: the job's attempts there end with 127 */
    {"obey", play_obey, false},      /* every attempt that was told to stop ends */
    {"wait", play_wait, true},       /* the clock jumps */
    {"rounds", play_rounds, true},   /* N: the next line comes after at most so many decisions */
    {"commits", play_commits, true}, /* N: from now on a round goes on until so many records have changed */
    {"retain", play_retain, false},  /* [time=1h] [tasks=10] */
    {"fail-over", play_fail_over},   /* the follower leads */
    {"restart", play_restart},       /* a fresh load leads */
    {"quiet", play_quiet},           /* no more input: time passes and stops are obeyed, until all rests */
    {"finish-all", play_finish_all}, /* every task that starts succeeds, until none starts */
};

static const struct verb *find_verb(const char *name)
{
    for (size_t index = 0; name && index < G_N_ELEMENTS(VERBS); index++)
        if (strcmp(VERBS[index].name, name) == 0)
            return &VERBS[index];
    return NULL;
}

static void play_command(struct world *world, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    const struct verb *verb = find_verb(words[0]);
    if (!verb || (verb->has_subject && !words[1])) {
        world_fail(world, "'%s' is not a command", text);
        return;
    }
    g_autofree char **unread = g_memdup2(words, (g_strv_length(words) + 1) * sizeof *words);
    struct command command = {world, world->leader.model, words[1], unread + 1 + verb->has_subject};
    if (!verb->play(&command))
        g_string_append(world->log, "    # refused\n");
    else if (command.words[0])
        world_fail(world, "%s does not take '%s'", verb->name, command.words[0]);
}

static void play_line(struct world *world, const char *line)
{
    g_string_append_printf(world->log, "%s\n", line);
    world->counts.lines++;
    world->rounds_allowed = NEVER;
    g_auto(GStrv) commands = g_strsplit(line, ";", -1);
    for (char **command = commands; *command && !world->failure; command++)
        play_command(world, g_strstrip(*command));
    if (!world->failure)
        world_settle(world);
}

bool world_play(struct world *world, const char *script)
{
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    for (char **line = lines; *line && !world->failure; line++)
        if (*g_strstrip(*line) != '\0' && **line != '#')
            play_line(world, *line);
    return !world->failure;
}
