#include "agent/keeper/agent_link.h"

#include "agent/machine/program.h"
#include "base/clock.h"

/* Whoever pressed Ctrl-C is waiting. */
enum { DEVELOPMENT_GRACE_MAX_MS = 3000 };

static void tell(struct desk *desk, struct message message)
{
    if (desk->is_greeted)
        channel_send(desk->agent, &message);
}

static void tell_ended(void *context, const struct entry *entry)
{
    tell(context, (struct message){MESSAGE_ENDED, entry->attempt, .outcome = &entry->outcome});
}

static const char *why_no_logs(const struct entry *entry)
{
    if (!entry || entry->has_lost_files)
        return "the node no longer has the logs of this attempt";
    return entry->has_output_file ? "the output went to the file that the job names in `output`" : NULL;
}

static struct message output_of(const char *attempt, const struct entry *entry)
{
    struct message output = {MESSAGE_OUTPUT, attempt, .reason = why_no_logs(entry),
                             .is_live = entry && entry->execution};
    for (enum log_file stream = 0; entry && stream < LOG_STREAM_COUNT; stream++)
        output.dropped_bytes[stream] = entry->logs.dropped_bytes[stream];
    return output;
}

static void tell_output(void *context, const struct entry *entry)
{
    tell(context, output_of(entry->attempt, entry));
}

struct supervisor_listener desk_listener(struct desk *desk)
{
    return (struct supervisor_listener){.on_ended = tell_ended, .on_output = tell_output, .context = desk};
}

static void greet(struct desk *desk, const struct message *hello)
{
    desk->is_greeted = true;
    if (hello->version == CHANNEL_VERSION) {
        desk->stops_with_agent = hello->stops_with_agent;
        LIST_EACH(struct entry, entry, &desk->roster->live, link)
            tell(desk, (struct message){MESSAGE_HOLDS, entry->attempt});
        LIST_EACH(struct entry, entry, &desk->roster->ended, link)
            if (!entry->is_acknowledged)
                tell_ended(desk, entry);
    }
    g_autofree char *program = program_id();
    tell(desk, (struct message){MESSAGE_HELLO, .version = CHANNEL_VERSION, .has_cgroup = desk->cgroup != NULL,
                                .program = program});
    desk->is_greeted = hello->version == CHANNEL_VERSION;
}

/* Remembering it keeps a start that comes late from running it. */
static void end_unstarted(struct desk *desk, const char *attempt, struct task_status outcome, const char *message)
{
    if (!task_spec_is_attempt_id(attempt))
        return;
    outcome.message = g_strdup(message);
    struct entry *entry = roster_add(desk->roster, attempt);
    roster_end(desk->roster, entry, outcome, clock_wall_ms());
    tell_ended(desk, entry);
}

static void start(struct desk *desk, const struct message *message)
{
    struct task_spec *spec = task_spec_decode(message->body);
    if (spec && g_str_equal(spec->attempt, message->attempt) && !desk->is_closing) {
        supervisor_start(desk->supervisor, spec);
        return;
    }
    task_spec_free(spec);
    end_unstarted(desk, message->attempt,
                  (struct task_status){REASON_LAUNCH_FAILED, NO_EXIT_CODE, .is_outage = desk->is_closing},
                  desk->is_closing ? "the node is shutting down" : "the node's keeper cannot read the order");
}

static void stop(struct desk *desk, const struct entry *entry, const struct message *message)
{
    enum end_reason reason = message->reason ? end_reason_intern(message->reason) : REASON_LOST;
    if (entry)
        supervisor_stop(desk->supervisor, entry, reason, message->grace_ms);
    else
        end_unstarted(desk, message->attempt, (struct task_status){reason, NO_EXIT_CODE}, NULL);
}

static void acknowledge(struct desk *desk, struct entry *entry)
{
    if (!entry || entry->execution || entry->is_acknowledged)
        return;
    entry->is_acknowledged = true;
    roster_note(desk->roster, entry);
}

static void watch(struct desk *desk, const char *attempt, const struct entry *entry)
{
    struct message output = output_of(attempt, entry);
    if ((output.is_watching = entry && entry->execution))
        supervisor_watch(entry);
    tell(desk, output);
}

static void obey(struct desk *desk, const struct message *message)
{
    struct entry *entry = roster_find(desk->roster, message->attempt);
    bool has_ended = entry && !entry->execution;
    if (has_ended && (message->kind == MESSAGE_START || message->kind == MESSAGE_STOP))
        tell_ended(desk, entry);
    else if (message->kind == MESSAGE_START && !entry)
        start(desk, message);
    else if (message->kind == MESSAGE_STOP)
        stop(desk, entry, message);
    else if (message->kind == MESSAGE_ACKNOWLEDGE)
        acknowledge(desk, entry);
    else if (message->kind == MESSAGE_WATCH)
        watch(desk, message->attempt, entry);
    else if (message->kind == MESSAGE_UPGRADE && !desk->upgrade && list_is_empty(&desk->roster->live))
        desk->upgrade = g_strdup(message->program);
}

void desk_connect(struct desk *desk, int fd)
{
    desk_disconnect(desk);
    desk->agent = channel_new(fd);
}

void desk_disconnect(struct desk *desk)
{
    g_clear_pointer(&desk->agent, channel_free);
    if (desk->stops_with_agent)
        supervisor_stop_all(desk->supervisor, "`berth dev` was stopped", DEVELOPMENT_GRACE_MAX_MS);
    desk->is_greeted = desk->stops_with_agent = false;
}

void desk_receive(struct desk *desk)
{
    if (!desk->agent)
        return;
    if (!channel_fill(desk->agent)) {
        desk_disconnect(desk);
        return;
    }
    for (struct message message; channel_next(desk->agent, &message);) {
        if (message.kind == MESSAGE_HELLO)
            greet(desk, &message);
        else if (desk->is_greeted)
            obey(desk, &message);
    }
}

void desk_flush(struct desk *desk)
{
    /* If the agent has gone, desk_receive() finds out, after reading all that it sent. */
    if (desk->agent)
        channel_flush(desk->agent);
}
