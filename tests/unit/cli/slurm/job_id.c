#include "cli/slurm/job_id.h"

#include <criterion/criterion.h>

TestSuite(job_id, .timeout = 120);

Test(job_id, a_list_names_jobs_elements_and_steps)
{
    struct error error;
    g_autoptr(GArray) ids = job_ids_new();
    cr_assert(job_ids_add(ids, "12,13_3.0 14_[1-5:2,9%2],15.batch,16_*,", &error), "%s", error.message);
    cr_assert_eq(ids->len, 5);
    const struct job_id *id = &g_array_index(ids, struct job_id, 0);
    cr_expect(id[0].number == 12 && !id[0].elements && id[0].step == JOB_ID_NO_STEP);
    cr_expect(id[1].number == 13 && job_id_has_element(&id[1], 3) && !job_id_has_element(&id[1], 4) && id[1].step == 0);
    cr_expect(id[2].elements->count == 4 && job_id_has_element(&id[2], 9) && !job_id_has_element(&id[2], 2));
    cr_expect_eq(id[3].step, JOB_ID_BATCH_STEP);
    cr_expect(job_id_has_element(&id[4], 77));
}

Test(job_id, anything_else_is_refused)
{
    const char *texts[] = {"", "x", "0", "-1", "12_", "12_1-3", "12_[]", "12_[1", "12.", "12.x", "_3", "1e3"};
    for (size_t at = 0; at < G_N_ELEMENTS(texts); at++) {
        struct error error;
        struct job_id id;
        cr_expect_not(job_id_parse(texts[at], &id, &error), "%s", texts[at]);
    }
}
