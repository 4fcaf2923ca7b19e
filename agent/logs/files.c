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
