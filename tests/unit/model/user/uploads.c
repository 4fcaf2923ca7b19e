#include <criterion/criterion.h>

#include "service/model/core/changes.h"
#include "service/model/model.h"
#include "service/model/user/upload.h"

TestSuite(upload_records, .timeout = 120);

static void count_parts(void *stored, const struct record *record)
{
    if (record->kind == RECORD_UPLOAD_PART)
        *(int *)stored += record->value.length ? 1 : -1;
}

Test(upload_records, one_that_no_job_names_keeps_no_part_in_memory_and_expires_with_all_its_records)
{
    struct model *model = model_create(1000);
    g_autofree char *digest = g_strnfill(UPLOAD_DIGEST_LENGTH, 'a'), *bytes = g_malloc0(UPLOAD_PART_BYTES);
    struct upload *upload = upload_offer(model, "ann", digest, INT64_C(3) * UPLOAD_PART_BYTES);
    upload_add_part(upload, (struct bytes){bytes, UPLOAD_PART_BYTES});
    upload_add_part(upload, (struct bytes){bytes, UPLOAD_PART_BYTES});
    int stored = 0;
    changes_take(model, count_parts, &stored);
    upload_advance(model, SIZE_MAX);
    cr_expect(stored == 2 && model->upload_parts.length == 0);
    cr_expect_gt(quota_active_bytes(model, "ann"), upload->size_bytes);
    cr_assert_eq(upload_next_due_ms(model), 1000 + UPLOAD_WAIT_MS);

    model_set_time(model, 1000 + UPLOAD_WAIT_MS);
    upload_advance(model, SIZE_MAX);
    changes_take(model, count_parts, &stored);
    cr_expect(stored == 0 && !upload_find(model, "ann", digest) && quota_active_bytes(model, "ann") == 0);
    model_destroy(model);
}
