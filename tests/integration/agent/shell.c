#include "integration/agent/shell.h"

#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *gate_wait(void)
{
    return textf("for i in $(seq 2400); do [ -e %s ] || break; sleep 0.05; done", folder_write("gate", ""));
}

void gate_open(void)
{
    cr_assert_eq(unlink(folder_path("gate")), 0);
}

pid_t pid_written_to(const char *name)
{
    const char *path = folder_path("%s", name);
    WAIT_UNTIL(strchr(folder_read(path), '\n'));
    return (pid_t)strtol(folder_read(path), NULL, 10);
}

bool pid_is_alive(pid_t pid)
{
    const char *name_end = strrchr(folder_read(textf("/proc/%d/stat", pid)), ')');
    return name_end && name_end[2] != 'Z';
}
