#include "cli/follow/download.h"

#include "cli/remote.h"

void download_init(struct download *download, struct download_listener listener)
{
    *download = (struct download){.listener = listener, .unread = g_string_new(NULL)};
}

void download_clear(struct download *download)
{
    if (download->unread)
        g_string_free(download->unread, TRUE);
    g_free(download->path);
    *download = (struct download){0};
}

/* Leaves in `text` what has not been handed on before. False if there is no telling what that is. */
static bool find_place(struct download *download, const struct output_frame *frame, struct bytes *text)
{
    bool has_cursor = !g_str_equal(frame->cursor, OUTPUT_NO_CURSOR);
    if (download->cursor[0] ? !has_cursor : !resume_skip(&download->resume, text))
        return false;
    if (has_cursor && resume_has_caught_up(&download->resume))
        g_strlcpy(download->cursor, frame->cursor, sizeof download->cursor);
    return true;
}

/* Returns whether the call goes on. */
static bool take_frame(struct download *download, const struct output_frame *frame)
{
    const struct download_listener *listener = &download->listener;
    download->has_begun = true;
    download->resume.node_silent_since_ms = 0;
    if (frame->kind == OUTPUT_FRAME_END) {
        download->has_ended = true;
        download->cannot_resume = !resume_has_caught_up(&download->resume);
        return true;
    }
    struct bytes text = frame->text ? (struct bytes){frame->text, (size_t)frame->byte_count} : (struct bytes){"", 0};
    download->cannot_resume = !find_place(download, frame, &text);
    if (download->cannot_resume)
        return false;
    if (frame->kind == OUTPUT_FRAME_MISSING) {
        download->missing_bytes += MIN(frame->byte_count, INT64_MAX - download->missing_bytes);
        listener->on_missing(listener->context, frame->byte_count);
    }
    return text.length == 0 || listener->on_text(listener->context, text);
}

static bool receive(void *context, struct bytes data)
{
    struct download *download = context;
    struct bytes rest = bytes_of(g_string_append_len(download->unread, data.data, (gssize)data.length));
    struct output_frame frame;
    enum output_frame_status status;
    while ((status = output_frame_read(&rest, &frame)) == OUTPUT_FRAME_WHOLE)
        if (!take_frame(download, &frame))
            return false;
    g_string_erase(download->unread, 0, rest.data - download->unread->str);
    download->is_damaged = status == OUTPUT_FRAME_DAMAGED;
    return !download->is_damaged;
}

struct client_request download_request(struct download *download, const char *path)
{
    GString *full_path = g_string_new(path);
    remote_query(full_path, "frames", "true");
    if (download->cursor[0])
        remote_query(full_path, "cursor", download->cursor);
    else
        resume_restart(&download->resume);
    g_free(download->path);
    download->path = g_string_free(full_path, FALSE);
    g_string_truncate(download->unread, 0);
    download->has_ended = false;
    return (struct client_request){
        .path = download->path, .timeout_ms = CLIENT_NO_TIMEOUT, .on_data = receive, .context = download};
}

bool download_check_end(const struct download *download, struct error *error)
{
    if (download->is_damaged)
        return error_set(error, ERROR_SYSTEM, "the node sent something other than frames of output");
    if (download->cannot_resume)
        return error_set(error, ERROR_GONE,
                         "the output broke off, and its node cannot take it up at that place; upgrade its agent");
    /* A proxy may pass on an answer that was cut short as if it were whole. */
    return download->has_ended || error_set_code(error, ERROR_UNAVAILABLE, CLIENT_BROKEN, "the output broke off");
}

bool download_is_worth_retrying(struct download *download, const struct error *error, int64_t now_ms)
{
    return resume_is_worth_retrying(&download->resume, error, now_ms);
}
