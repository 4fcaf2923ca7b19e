#include "agent/keeper/agent_link.h"

#include "agent/machine/program.h"
#include "base/clock.h"

/* Whoever pressed Ctrl-C is waiting. */
enum { DEVELOPMENT_GRACE_MAX_MS = 3000 };

static void tell(struct agent_link *link, struct message message)
{
    if (link->is_greeted)
        channel_send(link->agent, &message);
}

static void tell_ended(void *context, const struct attempt_record *record)
{
    tell(context, (struct message){MESSAGE_ENDED, record->attempt, .outcome = &record->status});
}

static const char *why_no_logs(const struct attempt_record *record)
{
    if (!record || record->has_lost_files)
        return "the node no longer has the logs of this attempt";
    return record->has_output_file ? "the output went to the file that the job names in `output`" : NULL;
}

static struct message output_of(const char *attempt, const struct attempt_record *record)
{
    struct message output = {MESSAGE_OUTPUT, attempt, .reason = why_no_logs(record),
                             .is_live = record && attempt_record_is_live(record)};
    for (enum log_file stream = 0; record && stream < LOG_STREAM_COUNT; stream++)
        output.dropped_bytes[stream] = record->logs.dropped_bytes[stream];
    return output;
}

static void tell_output(void *context, const struct attempt_record *record)
{
    tell(context, output_of(record->attempt, record));
}

struct supervisor_listener agent_link_listener(struct agent_link *link)
{
    return (struct supervisor_listener){.on_ended = tell_ended, .on_output = tell_output, .context = link};
}

static void greet(struct agent_link *link, const struct message *hello)
{
    link->is_greeted = true;
    if (hello->version == CHANNEL_VERSION) {
        link->stops_with_agent = hello->stops_with_agent;
        LIST_EACH(struct attempt_record, record, &link->records->live, link)
            tell(link, (struct message){MESSAGE_HOLDS, record->attempt,
                                        .update = supervisor_last_update(link->supervisor, record)});
        LIST_EACH(struct attempt_record, record, &link->records->ended, link)
            if (!record->is_acknowledged)
                tell_ended(link, record);
    }
    g_autofree char *program = program_id();
    tell(link, (struct message){MESSAGE_HELLO, .version = CHANNEL_VERSION, .has_cgroup = link->has_cgroup,
                                .can_deny_devices = link->can_deny_devices, .program = program,
                                .capabilities = link->capabilities});
    link->is_greeted = hello->version == CHANNEL_VERSION;
}

/* Remembering it keeps a start that comes late from running it. */
static void end_unstarted(struct agent_link *link, const char *attempt, struct task_status status, const char *message)
{
    if (!task_spec_is_attempt_id(attempt))
        return;
    status.message = g_strdup(message);
    struct attempt_record *record = record_table_add(link->records, attempt);
    record_table_end(link->records, record, status, clock_wall_ms());
    tell_ended(link, record);
}

static void start(struct agent_link *link, const struct message *message)
{
    struct task_spec *spec = task_spec_decode(message->body);
    if (spec && g_str_equal(spec->attempt, message->attempt) && !link->is_closing) {
        supervisor_start(link->supervisor, spec);
        return;
    }
    task_spec_free(spec);
    end_unstarted(link, message->attempt,
                  (struct task_status){REASON_LAUNCH_FAILED, NO_EXIT_CODE, .is_outage = link->is_closing},
                  link->is_closing ? "the node is shutting down" : "the node's keeper cannot read the order");
}

static void stop(struct agent_link *link, const struct attempt_record *record, const struct message *message)
{
    enum end_reason reason = message->reason ? end_reason_intern(message->reason) : REASON_LOST;
    if (record)
        supervisor_stop(link->supervisor, record, reason, message->grace_ms);
    else
        end_unstarted(link, message->attempt, (struct task_status){reason, NO_EXIT_CODE}, NULL);
}

static void update(struct agent_link *link, const struct attempt_record *record, const struct message *message)
{
    struct task_update *read = record && attempt_record_is_live(record) ? task_update_decode(message->body) : NULL;
    if (read)
        supervisor_update(link->supervisor, record, read);
}

static void acknowledge(struct agent_link *link, struct attempt_record *record)
{
    if (!record || attempt_record_is_live(record) || record->is_acknowledged)
        return;
    record->is_acknowledged = true;
    g_free((char *)g_steal_pointer(&record->status.output_tail)); /* the server has it */
    record_table_save(link->records, record);
}

static void watch(struct agent_link *link, const char *attempt, const struct attempt_record *record)
{
    struct message output = output_of(attempt, record);
    if ((output.is_watching = record && attempt_record_is_live(record)))
        supervisor_follow(link->supervisor, record);
    tell(link, output);
}

static void obey(struct agent_link *link, const struct message *message)
{
    struct attempt_record *record = record_table_find(link->records, message->attempt);
    bool has_ended = record && !attempt_record_is_live(record);
    if (has_ended && (message->kind == MESSAGE_START || message->kind == MESSAGE_STOP))
        tell_ended(link, record);
    else if (message->kind == MESSAGE_START && !record)
        start(link, message);
    else if (message->kind == MESSAGE_STOP)
        stop(link, record, message);
    else if (message->kind == MESSAGE_UPDATE)
        update(link, record, message);
    else if (message->kind == MESSAGE_ACKNOWLEDGE)
        acknowledge(link, record);
    else if (message->kind == MESSAGE_WATCH)
        watch(link, message->attempt, record);
    else if (message->kind == MESSAGE_GPU_USE)
        supervisor_take_gpu_use(link->supervisor, message->body);
    else if (message->kind == MESSAGE_UPGRADE && !link->upgrade && list_is_empty(&link->records->live))
        link->upgrade = g_strdup(message->program);
}

void agent_link_connect(struct agent_link *link, int fd)
{
    agent_link_disconnect(link);
    link->agent = channel_new(fd);
}

void agent_link_disconnect(struct agent_link *link)
{
    g_clear_pointer(&link->agent, channel_free);
    if (link->stops_with_agent)
        supervisor_stop_all(link->supervisor, "`berth dev` was stopped", DEVELOPMENT_GRACE_MAX_MS);
    link->is_greeted = link->stops_with_agent = false;
}

void agent_link_receive(struct agent_link *link)
{
    if (!link->agent)
        return;
    if (!channel_fill(link->agent)) {
        agent_link_disconnect(link);
        return;
    }
    for (struct message message; channel_next(link->agent, &message);) {
        if (message.kind == MESSAGE_HELLO)
            greet(link, &message);
        else if (link->is_greeted)
            obey(link, &message);
    }
}

void agent_link_flush(struct agent_link *link)
{
    /* If the agent has gone, agent_link_receive() finds out, after reading all that it sent. */
    if (link->agent)
        channel_flush(link->agent);
}
