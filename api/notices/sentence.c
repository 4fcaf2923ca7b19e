#include "api/notices/sentence.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "service/model/task/task.h"

#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

static bool calls_everyone(const char *name)
{
    static const char *const words[] = {"all", "channel", "everyone", "here"};
    for (size_t index = 0; index < G_N_ELEMENTS(words); index++)
        if (g_ascii_strncasecmp(name, words[index], strlen(words[index])) == 0)
            return true;
    return false;
}

/* Within a code span neither program reads Markdown or mentions, and only a backtick could end it. Both read <...>
 * even there. The calls to a whole channel are broken too, for a receiver that knows no spans. */
static void append_code_span(GString *out, const char *line)
{
    g_string_append_c(out, '`');
    for (const char *at = *line ? line : " "; *at; at++) {
        if (*at == '&')
            g_string_append(out, "&amp;");
        else if (*at == '<')
            g_string_append(out, "&lt;");
        else if (*at == '>')
            g_string_append(out, "&gt;");
        else if (*at == '@' && calls_everyone(at + 1))
            g_string_append(out, "@" ZERO_WIDTH_SPACE);
        else
            g_string_append_c(out, *at == '`' ? '\'' : *at);
    }
    g_string_append_c(out, '`');
}

static void append_name(GString *out, const char *name, enum sentence_form form)
{
    g_autofree char *line = text_printable(name);
    if (form == SENTENCE_FOR_CHAT)
        append_code_span(out, line);
    else
        g_string_append(out, line);
}

static void append_outcome(GString *out, const struct task_status *outcome)
{
    if (outcome->reason != REASON_EXITED) {
        g_autofree char *reason = g_strdelimit(g_strdup(END_REASON_NAMES[outcome->reason]), "_", ' ');
        g_string_append_printf(out, ": %s", reason);
    } else if (outcome->signal && !units_signal_name(outcome->signal)) {
        g_string_append_printf(out, ": signal %d", outcome->signal);
    } else if (outcome->signal) {
        g_string_append_printf(out, ": signal %s", units_signal_name(outcome->signal));
    } else if (outcome->exit_code != NO_EXIT_CODE) {
        g_string_append_printf(out, ": exit code %d", outcome->exit_code);
    }
}

static void append_cause(GString *out, const struct notify_facts *facts, const struct job *job)
{
    const struct task_counts *tasks = &facts->tasks;
    uint32_t count = tasks->succeeded + tasks->failed + tasks->cancelled;
    if (facts->has_failed_dependency) {
        g_string_append(out, ": a dependency was not met");
    } else if (facts->state == JOB_FAILED && count > 1) {
        g_string_append_printf(out, ": %u of %u tasks succeeded", tasks->succeeded, count);
    } else if (facts->state == JOB_FAILED && job) {
        const struct task *task = task_find(job, job_index_at(job, 0));
        if (task && task->attempt && task->attempt->outcome.reason != REASON_NONE)
            append_outcome(out, &task->attempt->outcome);
    }
}

char *sentence_of(const struct notify_facts *facts, const struct job *job, enum sentence_form form)
{
    static const char *const verbs[] = {[JOB_PENDING] = "waits",
                                        [JOB_RUNNING] = "started",
                                        [JOB_SUCCEEDED] = "succeeded",
                                        [JOB_FAILED] = "failed",
                                        [JOB_CANCELLED] = "was cancelled"};
    GString *out = g_string_new(NULL);
    if (notify_is_test(facts)) {
        append_name(g_string_append(out, "A test of Berth's notices, by "), facts->user, form);
        return g_string_free(out, FALSE);
    }
    char id[ID_TEXT_SIZE];
    append_name(g_string_append(out, "Job "), facts->name, form);
    g_string_append_printf(out, " (%s) of ", id_format(facts->job, id));
    append_name(out, facts->user, form);
    g_string_append_printf(out, " %s", verbs[facts->state]);
    append_cause(out, facts, job);
    return g_string_free(out, FALSE);
}
