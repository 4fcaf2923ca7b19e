#include "protocol/task_status.h"

#include <signal.h>

enum { TAG_REASON = 1, TAG_MESSAGE = 2, TAG_PEAK_MEMORY = 3, TAG_SIGNAL = 4, TAG_EXIT_CODE = 5, TAG_OUTAGE = 6 };

void outcome_encode(const struct outcome *outcome, GString *out)
{
    codec_put_text(out, TAG_REASON, outcome->reason);
    codec_put_text(out, TAG_MESSAGE, outcome->message);
    codec_put_unless(out, TAG_PEAK_MEMORY, outcome->peak_memory_bytes, 0);
    codec_put_unless(out, TAG_SIGNAL, outcome->signal, 0);
    codec_put_unless(out, TAG_OUTAGE, outcome->is_outage, false);
    if (outcome->has_exit_code)
        codec_put_number(out, TAG_EXIT_CODE, outcome->exit_code);
}

bool outcome_decode(struct bytes bytes, struct outcome *outcome)
{
    outcome_clear(outcome);
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        switch (field.tag) {
        case TAG_REASON:
            outcome->reason = g_intern_string(codec_text(&field));
            break;
        case TAG_MESSAGE:
            g_free(outcome->message);
            outcome->message = g_strdup(codec_text(&field));
            break;
        case TAG_PEAK_MEMORY:
            outcome->peak_memory_bytes = codec_number(&field, 0, INT64_MAX);
            break;
        case TAG_OUTAGE:
            outcome->is_outage = field.number != 0;
            break;
        case TAG_SIGNAL:
            outcome->signal = (int)codec_number(&field, 0, NSIG - 1);
            break;
        case TAG_EXIT_CODE:
            outcome->exit_code = (int)codec_number(&field, 0, UINT8_MAX);
            outcome->has_exit_code = true;
            break;
        }
    }
    return !field.damaged && outcome->reason;
}

void outcome_clear(struct outcome *outcome)
{
    g_free(outcome->message);
    *outcome = (struct outcome){0};
}
