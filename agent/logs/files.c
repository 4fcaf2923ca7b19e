#include "agent/logs/files.h"

#include <glib.h>
#include <unistd.h>

char *log_file_path(const char *folder, const char *attempt, enum log_file file)
{
    static const char *const suffixes[LOG_FILE_COUNT] = {".stdout", ".stderr", ".turns"};
    return g_strconcat(folder, "/", attempt, suffixes[file], NULL);
}

void log_files_remove(const char *folder, const char *attempt)
{
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++) {
        g_autofree char *path = log_file_path(folder, attempt, file);
        unlink(path);
    }
}

bool log_turn_read(struct ring *turns, int64_t offset, struct log_turn *turn)
{
    if (turns->fd < 0 || !ring_read(turns, offset, turn, sizeof *turn))
        return false;
    for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++)
        turn->ends[stream] = MAX(GINT64_FROM_LE(turn->ends[stream]), 0);
    return true;
}
