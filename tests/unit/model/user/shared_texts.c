/* The world checks, besides, that a follower and a fresh load agree, and recounts the texts and the quotas. */
#include <string.h>

#include "service/model/job/index.h"
#include "service/model/job/retention.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(shared_texts);

static int stored_texts(void)
{
    return g_tree_nnodes(scenario->store[RECORD_TEXT]);
}

static int64_t active_bytes(const char *user)
{
    return quota_active_bytes(scenario->leader.model, user);
}

static struct bytes job_record(const char *name)
{
    char id[ID_TEXT_SIZE];
    struct bytes value;
    GBytes *stored = g_tree_lookup(scenario->store[RECORD_JOB], id_format(scenario_job(name)->id, id));
    value.data = g_bytes_get_data(stored, &value.length);
    return value;
}

static int64_t record_version_of(const char *name)
{
    struct codec_reader field = codec_read(job_record(name));
    cr_assert(codec_next(&field));
    return field.number;
}

Test(shared_texts, each_text_is_stored_once_and_goes_with_its_last_job)
{
    PLAY("retain time=1h", "submit a script=x env=e; submit b script=x env=f", "submit c script=x env=e");
    cr_assert_eq(stored_texts(), 3);
    PLAY("cancel a; cancel b", "wait 1h", "restart");
    cr_assert_eq(stored_texts(), 2);
    g_autoptr(job_details_t) details = job_details(scenario_job("c"));
    cr_assert(g_str_has_prefix(details->command.text, "#!/bin/sh\nx ") && g_str_has_prefix(details->env[1], "e "));
    PLAY("cancel c", "wait 1h");
    cr_assert_eq(stored_texts(), 0);
    cr_assert_eq(g_hash_table_size(scenario->follower.model->quotas), 0);
}

Test(shared_texts, only_a_job_that_shares_a_text_is_closed_to_the_first_release)
{
    PLAY("node n1 cpu=9", "submit short; submit long script=x", "submit web service script=x", "revise web command=v2");
    cr_assert_eq(record_version_of("short"), 1);
    cr_assert_eq(record_version_of("long"), 2);
    cr_assert_eq(record_version_of("web"), 2, "its stable revision has the script");
}

Test(shared_texts, a_text_counts_once_and_is_active_while_any_of_its_jobs_is)
{
    PLAY("submit a script=x");
    int64_t with_one = active_bytes("ann"), each = scenario_job("a")->stored_bytes;
    PLAY("submit b script=x");
    cr_assert_eq(active_bytes("ann"), with_one + each);
    PLAY("cancel a");
    cr_assert_eq(active_bytes("ann"), with_one);
    PLAY("cancel b");
    cr_assert_eq(active_bytes("ann"), 0);
    cr_assert_eq(scenario_job("a")->account->quota->ended_bytes, with_one + each);
}

Test(shared_texts, users_share_nothing_with_each_other)
{
    PLAY("submit a script=x user=ann", "submit b script=x user=bob");
    cr_assert_eq(stored_texts(), 2);
    cr_assert_eq(active_bytes("bob"), active_bytes("ann"));
}

Test(shared_texts, admission_is_told_what_the_jobs_will_add)
{
    PLAY("submit a script=x env=e", "submit b script=y", "cancel b");
    struct job_spec specs[] = {job_spec_of(scenario_job("a")), job_spec_of(scenario_job("b")),
                               job_spec_of(scenario_job("b")), job_spec_of(scenario_job("a"))};
    specs[3].user = "bob";
    int64_t before = active_bytes("ann"), requests = 0;
    int64_t foreseen = job_specs_added_bytes(scenario->leader.model, specs, G_N_ELEMENTS(specs));
    for (size_t index = 0; index < G_N_ELEMENTS(specs); index++) {
        requests += (int64_t)job_submit(scenario->leader.model, &specs[index])->request->encoded->len;
        job_spec_release(&specs[index]);
    }
    cr_assert_eq(active_bytes("ann") + active_bytes("bob"), before + foreseen + requests);
}

Test(shared_texts, an_inherited_environment_goes_when_the_last_job_that_has_it_succeeds)
{
    PLAY("node n1 cpu=2", "submit a script=x inherit=i; submit b script=x inherit=i", "end a");
    cr_assert_eq(stored_texts(), 2);
    PLAY("end b");
    cr_assert_eq(stored_texts(), 1);
}

Test(shared_texts, a_service_keeps_the_texts_of_a_revision_until_it_forgets_it)
{
    PLAY("node n1 cpu=2", "submit web service healthy_after=1s script=x env=e", "revise web script=y", "fail-over");
    cr_assert_eq(stored_texts(), 3);
    PLAY("obey", "beat n1", "wait 1s", "wait 1s");
    cr_assert_eq(job_service(scenario_job("web"))->stable_revision, 2);
    cr_assert_eq(stored_texts(), 2);
}

static void purge_now(void)
{
    model_advance(scenario->leader.model, &(struct retention){0, 0}, SIZE_MAX);
}

Test(shared_texts, a_text_that_is_deleted_and_made_again_in_one_commit_is_kept)
{
    PLAY("submit a script=x", "cancel a");
    purge_now();
    PLAY("submit b script=x", "fail-over", "restart");
    cr_assert_null(world_job(scenario, "a"));
    cr_assert_eq(stored_texts(), 1);
}

Test(shared_texts, a_half_purged_job_keeps_its_texts_for_the_next_leader)
{
    PLAY("node n1 cpu=9", "submit job count=9 script=x", "end job");
    model_advance(scenario->leader.model, &(struct retention){0, 0}, 3);
    world_commit(scenario);
    cr_assert_eq(stored_texts(), 1);
    PLAY("restart");
    cr_assert_eq(stored_texts(), 0);
}

Test(shared_texts, a_job_whose_text_is_missing_is_refused)
{
    PLAY("submit job script=x");
    struct model *model = model_create(scenario_now_ms());
    char id[ID_TEXT_SIZE];
    id_format(scenario_job("job")->id, id);
    struct error error;
    cr_assert_not(record_apply(model, &(struct record){RECORD_JOB, {id, strlen(id)}, job_record("job")}, &error));
    cr_assert(strstr(error.message, "damaged"), "%s", error.message);
    model_destroy(model);
}

/* As a store of the first format has them. */
static void make_details_inline(struct job *job)
{
    g_autoptr(job_details_t) details = job_details(job);
    g_autoptr(GString) encoded = g_string_new(NULL);
    job_details_encode(encoded, details);
    struct packed_details packed;
    cr_assert(packed_decode(scenario->leader.model, job->account->quota, bytes_of(encoded), &packed));
    job_set_details(scenario->leader.model, job, packed);
    shared_text_collect(scenario->leader.model);
    job_update(scenario->leader.model, job, &job->settings, 0);
}

Test(shared_texts, long_texts_that_were_stored_inline_stay_so_and_make_no_new_revision)
{
    PLAY("node n1 cpu=2", "submit web service script=x", "submit job script=y inherit=i");
    make_details_inline(scenario_job("web"));
    make_details_inline(scenario_job("job"));
    PLAY("restart", "revise web script=x", "end job");
    cr_assert_eq(service_current_revision(scenario_job("web")), 1);
    cr_assert_not(scenario_job("job")->has_inherited_env);
    cr_assert_eq(stored_texts(), 0);
}

Test(shared_texts, any_long_detail_is_shared_and_still_found)
{
    PLAY("submit first");
    g_autofree char *long_text = g_strnfill(PACKED_SHARED_BYTES_MIN, 'x');
    g_autofree char *script = g_strconcat("#!/bin/sh\nsecret\n", long_text, NULL);
    struct job_spec spec = job_spec_of(scenario_job("first"));
    struct job_details own = spec.details;
    spec.details = (struct job_details){.name = long_text,
                                        .labels = (const char *[]){"a", long_text, "b", "2", NULL},
                                        .ports = (const char *[]){long_text, "http", NULL}};
    const struct job *job = job_submit(scenario->leader.model, &spec);
    cr_assert_eq(job->details.text_count, 3);
    cr_assert_str_eq(job_given_name(job), long_text);
    cr_assert_str_eq(job_label(job, "b"), "2");
    cr_assert_eq(job->port_count, 2);

    spec.details = (struct job_details){.name = "secret", .command.text = script};
    struct id id = job_submit(scenario->leader.model, &spec)->id;
    world_commit(scenario);
    cr_assert_str_eq(job_public_name(job_find(scenario->follower.model, id)), "script");
    spec.details = own;
    job_spec_release(&spec);
}
