#include "api/routes/jobs/choice.h"

#include "api/fields/fields.h"
#include "api/handler/query.h"
#include "api/routes/jobs/steps.h"
#include "api/routes/jobs/summary.h"
#include "api/routes/jobs/view.h"
#include "base/json/write.h"
#include "base/text.h"
#include "service/model/job/service.h"

#include <string.h>

/* An estimate looks at what runs on the reserved nodes. */
enum { WORK_PER_ESTIMATE = 5000 };

struct job_choice {
    struct call *call;
    GPtrArray *members, *fields, *extras;
    GPtrArray *details; /* the rows among the `fields` and their groups that are details */
    bool is_sparse;
    unsigned task_states;
    GString *text;
};

/* ---- What a job's own answer lacks. Each returns its work. */

static size_t print_wait_reason(GString *out, const struct job_choice *choice, const struct job *job)
{
    enum why_reason reason = scheduler_wait_reason(choice->call->scheduler, job);
    json_print_text(out, reason == WHY_NOTHING_WAITS ? NULL : WHY_REASON_NAMES[reason]);
    return 0;
}

static size_t print_estimated_start(GString *out, const struct job_choice *choice, const struct job *job)
{
    int64_t start_ms = scheduler_estimate_start_ms(choice->call->scheduler, job);
    json_print_time(out, start_ms == NEVER ? 0 : start_ms);
    return job->run && job->run->reserved[RESERVATION_WAITING] ? WORK_PER_ESTIMATE : 0;
}

static size_t print_task_summary(GString *out, const struct job_choice *choice, const struct job *job)
{
    if (summary_has_news(job))
        return summary_print(out, job, choice->task_states, -1);
    json_print_null(out);
    return 0;
}

static size_t print_step_list(GString *out, const struct job_choice *choice, const struct job *job)
{
    (void)choice;
    return steps_print_page(out, job);
}

static const struct extra {
    const char *name;
    size_t (*print)(GString *out, const struct job_choice *choice, const struct job *job);
} EXTRAS[] = {
    {"wait_reason", print_wait_reason},
    {"estimated_start", print_estimated_start},
    {"task_summary", print_task_summary},
    {"step_list", print_step_list},
    {NULL},
};

/* ---- Reading the choice */

static bool add_once(GPtrArray *items, const void *item)
{
    bool is_new = !g_ptr_array_find(items, item, NULL);
    if (is_new)
        g_ptr_array_add(items, (void *)item);
    return is_new;
}

static void add_field(struct job_choice *choice, const struct field *chosen)
{
    if (!add_once(choice->fields, chosen))
        return;
    FIELDS_EACH(field, &JOB_FIELDS)
        if ((field == chosen || field_name_in(field, chosen)) && field->part == JOB_DETAILS && field->size > 0)
            g_ptr_array_add(choice->details, (void *)field);
}

static bool choose(struct job_choice *choice, const char *name)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const struct job_member *member = JOB_MEMBERS; member->name; member++) {
        g_ptr_array_add(known, (char *)member->name);
        if (g_str_equal(member->name, name))
            add_once(choice->members, member);
    }
    for (const struct extra *extra = EXTRAS; extra->name; extra++) {
        g_ptr_array_add(known, (char *)extra->name);
        if (g_str_equal(extra->name, name))
            add_once(choice->extras, extra);
    }
    FIELDS_EACH(field, &JOB_FIELDS) {
        if (field->type == FIELD_OWN_CODE || field->traits & FIELD_HIDDEN || !field_name_in(field, NULL))
            continue;
        g_ptr_array_add(known, (char *)field->name);
        if (g_str_equal(field->name, name))
            add_field(choice, field);
    }
    const char *const *names = (const char *const *)known->pdata;
    return text_index(name, names) >= 0 ||
           error_invalid(choice->call->error, "fields", "a job has no field \"%.64s\"; did you mean \"%s\"?", name,
                         text_nearest(name, names));
}

bool job_choice_read(struct call *call, struct job_choice **result)
{
    const char *list = call_query(call, "fields");
    if (!list)
        return !(call_query(call, "sparse") || call_query(call, "task_state")) ||
               error_invalid(call->error, "fields", "sparse and task_state are for a choice of fields; name some");
    struct job_choice *choice = *result = g_new(struct job_choice, 1);
    *choice = (struct job_choice){call,
                                  g_ptr_array_new(),
                                  g_ptr_array_new(),
                                  g_ptr_array_new(),
                                  g_ptr_array_new(),
                                  .task_states = ~0U,
                                  .text = g_string_new(NULL)};
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", -1);
    for (char **name = names; *name; name++)
        if (!choose(choice, *name))
            return false;
    return query_bool(call, "sparse", &choice->is_sparse) &&
           query_choices(call, "task_state", TASK_STATE_NAMES, &choice->task_states);
}

void job_choice_free(struct job_choice *choice)
{
    g_ptr_array_unref(choice->members);
    g_ptr_array_unref(choice->fields);
    g_ptr_array_unref(choice->extras);
    g_ptr_array_unref(choice->details);
    g_string_free(choice->text, TRUE);
    g_free(choice);
}

/* ---- Printing */

/* Takes back the member that began at `begun`, if it is null and the choice is sparse. */
static void thin_out(const struct job_choice *choice, size_t begun)
{
    GString *out = choice->text;
    if (choice->is_sparse && out->len > begun &&
        memcmp(out->str + out->len - strlen(":null"), ":null", strlen(":null")) == 0)
        g_string_truncate(out, begun);
}

static void print_fields(const struct job_choice *choice, const struct job *job)
{
    const struct field *const *rows = (const struct field *const *)choice->details->pdata;
    struct job_details details = job_details_read(job, rows, choice->details->len);
    if (details.name)
        details.name = job_view_name(choice->call, job);
    struct service *service = job_service(job);
    struct field_values values = {&JOB_FIELDS, {(void *)&job->settings, &details, service ? &service->settings : NULL}};
    bool is_owner = call_acts_for(choice->call, job->account->user);
    field_rows shown = choice->is_sparse ? fields_given_in(values) : ~(field_rows)0;
    for (guint at = 0; at < choice->fields->len; at++) {
        const struct field *field = choice->fields->pdata[at];
        size_t begun = choice->text->len;
        if (field->type == FIELD_GROUP || shown & FIELD_ROW(field - JOB_FIELDS.rows))
            fields_print_one(choice->text, values, field, is_owner);
        thin_out(choice, begun);
    }
    for (guint at = 0; at < choice->details->len; at++)
        field_clear(&JOB_FIELDS, rows[at], &details);
}

cJSON *job_choice_json(struct job_choice *choice, const struct job *job, size_t *work)
{
    GString *out = g_string_truncate(choice->text, 0);
    struct job_view view = job_view_of(choice->call, job);
    json_print_open(out, '{');
    for (guint at = 0; at < choice->members->len; at++) {
        size_t begun = out->len;
        job_view_print_member(out, &view, choice->members->pdata[at]);
        thin_out(choice, begun);
    }
    print_fields(choice, job);
    *work = 0;
    for (guint at = 0; at < choice->extras->len; at++) {
        const struct extra *extra = choice->extras->pdata[at];
        size_t begun = out->len;
        *work += extra->print(json_key(out, extra->name), choice, job);
        thin_out(choice, begun);
    }
    json_print_close(out, '}');
    return json_printed(out);
}
