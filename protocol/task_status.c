#include "protocol/task_status.h"

#include <signal.h>

enum { TAG_REASON = 1, TAG_MESSAGE = 2, TAG_PEAK_MEMORY = 3, TAG_SIGNAL = 4, TAG_EXIT_CODE = 5, TAG_OUTAGE = 6 };

void task_status_encode(const struct task_status *status, GString *out)
{
    codec_put_text(out, TAG_REASON, end_reason_name(status->reason));
    codec_put_text(out, TAG_MESSAGE, status->message);
    codec_put_unless(out, TAG_PEAK_MEMORY, status->peak_memory_bytes, 0);
    codec_put_unless(out, TAG_SIGNAL, status->signal, 0);
    codec_put_unless(out, TAG_OUTAGE, status->is_outage, false);
    if (status->exit_code != NO_EXIT_CODE)
        codec_put_number(out, TAG_EXIT_CODE, status->exit_code);
}

bool task_status_decode(struct bytes bytes, struct task_status *status)
{
    task_status_clear(status);
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        switch (field.tag) {
        case TAG_REASON:
            status->reason = end_reason_intern(codec_text(&field));
            break;
        case TAG_MESSAGE:
            g_free((char *)status->message);
            status->message = g_strdup(codec_text(&field));
            break;
        case TAG_PEAK_MEMORY:
            status->peak_memory_bytes = codec_number(&field, 0, INT64_MAX);
            break;
        case TAG_OUTAGE:
            status->is_outage = field.number != 0;
            break;
        case TAG_SIGNAL:
            status->signal = (int)codec_number(&field, 0, NSIG - 1);
            break;
        case TAG_EXIT_CODE:
            status->exit_code = (int)codec_number(&field, 0, UINT8_MAX);
            break;
        }
    }
    return !field.damaged && status->reason;
}

void task_status_clear(struct task_status *status)
{
    g_free((char *)status->message);
    *status = (struct task_status){.exit_code = NO_EXIT_CODE};
}
