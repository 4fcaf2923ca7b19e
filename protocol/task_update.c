#include "protocol/task_update.h"

#include "base/units.h"

#include <assert.h>
#include <signal.h>
#include <string.h>

enum { TAG_TIME_LIMIT = 1, TAG_SIGNALS };
enum { TAG_NUMBER = 1, TAG_SIGNAL }; /* within a signal */

void task_signals_add(struct task_signals *signals, int64_t number, int signal)
{
    assert(number > task_signals_last_number(signals));
    if (signals->count == TASK_SIGNALS_KEPT)
        memmove(signals->items, signals->items + 1, --signals->count * sizeof *signals->items);
    signals->items[signals->count++] = (struct task_signal){number, signal};
}

int64_t task_signals_last_number(const struct task_signals *signals)
{
    return signals && signals->count > 0 ? signals->items[signals->count - 1].number : 0;
}

void task_signals_encode(const struct task_signals *signals, unsigned tag, GString *out)
{
    for (unsigned i = 0; signals && i < signals->count; i++) {
        size_t begun = codec_begin(out, tag);
        codec_put_number(out, TAG_NUMBER, signals->items[i].number);
        codec_put_number(out, TAG_SIGNAL, signals->items[i].signal);
        codec_end(out, begun);
    }
}

void task_signals_take(struct task_signals *signals, struct codec_reader *field)
{
    struct task_signal read = {0};
    struct codec_reader inner = codec_read(field->bytes);
    while (codec_next(&inner)) {
        if (inner.tag == TAG_NUMBER)
            read.number = codec_number(&inner, 1, INT64_MAX / 2);
        else if (inner.tag == TAG_SIGNAL)
            read.signal = (int)codec_number(&inner, 0, NSIG - 1);
    }
    if (inner.damaged || read.number <= task_signals_last_number(signals))
        field->damaged = true;
    else
        task_signals_add(signals, read.number, read.signal);
}

void task_update_encode(const struct task_update *update, GString *out)
{
    codec_put_number(out, TAG_TIME_LIMIT, update->time_limit_ms);
    task_signals_encode(&update->signals, TAG_SIGNALS, out);
}

struct task_update *task_update_decode(struct bytes bytes)
{
    if (bytes.length == 0)
        return NULL;
    struct task_update update = {0};
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_TIME_LIMIT)
            update.time_limit_ms = codec_number(&field, 0, UNITS_DURATION_MAX_MS);
        else if (field.tag == TAG_SIGNALS)
            task_signals_take(&update.signals, &field);
    }
    return field.damaged ? NULL : g_memdup2(&update, sizeof update);
}
