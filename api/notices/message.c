#include "api/notices/message.h"

#include "api/fields/address.h"
#include "api/fields/hook_url.h"
#include "api/notices/mail.h"
#include "api/notices/sentence.h"
#include "api/routes/jobs/view.h"
#include "base/json/print.h"
#include "service/model/job/index.h"

/* `job` is NULL if it has been purged. */
static void print_job(GString *out, struct model *model, const struct notice *notice, const struct notify_facts *facts,
                      const struct job *job)
{
    struct job_progress progress = {facts->state, facts->tasks, facts->state == JOB_RUNNING ? 0 : notice->at_ms};
    if (job) {
        struct call reader = {model, .caller = {"", .is_reader = true}};
        progress.finished_at_ms = progress.finished_at_ms ? job->finished_at_ms : 0;
        json_print_and_free(out, job_view_as_of(&reader, job, progress));
        return;
    }
    char id[ID_TEXT_SIZE];
    json_print_open(out, '{');
    json_print_text(json_key(out, "id"), id_format(facts->job, id));
    json_print_text(json_key(out, "state"), JOB_STATE_NAMES[facts->state]);
    json_print_text(json_key(out, "reason"), facts->has_failed_dependency ? "dependency_failed" : NULL);
    job_view_print_counts(json_key(out, "tasks"), facts->tasks);
    json_print_text(json_key(out, "user"), facts->user);
    json_print_text(json_key(out, "queue"), facts->queue);
    json_print_text(json_key(out, "name"), facts->name);
    json_print_time(json_key(out, "finished_at"), progress.finished_at_ms);
    json_print_close(out, '}');
}

static void print_post(GString *out, struct model *model, const struct notice *notice, const struct notify_facts *facts,
                       const struct job *job)
{
    g_autofree char *text = sentence_of(facts, job, SENTENCE_FOR_CHAT);
    const char *event = facts->state == JOB_RUNNING ? "start" : "end";
    json_print_open(out, '{');
    json_print_text(json_key(out, "id"), notice->id);
    json_print_text(json_key(out, "event"), notify_is_test(facts) ? "test" : event);
    json_print_time(json_key(out, "at"), notice->at_ms);
    json_print_text(json_key(out, "text"), text);
    if (notify_is_test(facts))
        json_print_null(json_key(out, "job"));
    else
        print_job(json_key(out, "job"), model, notice, facts, job);
    json_print_close(out, '}');
}

static bool compose_mail(struct message *message, const struct notice *notice, const struct notify_facts *facts,
                         const struct job *job, struct error *error)
{
    const struct hook_settings *settings = &notice->hook->settings;
    if (!(message->to = address_of_recipient(settings, facts->user, facts->to, error)))
        return false;
    message->from = settings->from ? g_strdup(settings->from) : g_strconcat("berth@", settings->domains[0], NULL);

    char id[ID_TEXT_SIZE];
    g_autofree char *subject = sentence_of(facts, job, SENTENCE_PLAIN);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s.\r\n", subject);
    if (!notify_is_test(facts))
        g_string_append_printf(text, "\r\nIts queue is %s. To see more:\r\n\r\n    berth job %s\r\n", facts->queue,
                               id_format(facts->job, id));
    mail_write(message->body,
               &(struct mail){message->id, message->from, message->to, notice->at_ms, subject, text->str});
    return true;
}

bool message_compose(struct message *message, struct model *model, const struct notice *notice, struct error *error)
{
    *message = (struct message){g_strdup(notice->id), g_string_new(NULL)};
    struct notify_facts facts;
    if (!notify_facts_decode(notice->facts, &facts))
        return error_set(error, ERROR_SYSTEM, "a notice's record is damaged");
    const struct job *job = notify_is_test(&facts) ? NULL : job_find(model, facts.job);
    if (hook_url_is_mail(notice->hook->settings.url))
        return compose_mail(message, notice, &facts, job, error);
    print_post(message->body, model, notice, &facts, job);
    return true;
}

void message_release(struct message *message)
{
    g_string_free(message->body, TRUE);
    g_free(message->id);
    g_free(message->from);
    g_free(message->to);
}
