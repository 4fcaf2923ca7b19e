#include "agent/keeper/stages/upload.h"

#include "agent/keeper/image/paths.h"
#include "base/archive/unpack.h"

#include <fcntl.h>

bool upload_stage_unpack(struct preparation *preparation, struct error *error)
{
    const struct task_spec *spec = preparation->spec;
    if (!spec->upload_path || !preparation->directory)
        return true;
    SCOPED_FD archive_fd = open(spec->upload_path, O_RDONLY | O_CLOEXEC);
    SCOPED_FD folder_fd = archive_fd < 0 ? -1 : open(preparation->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool is_unpacked = folder_fd >= 0 && view_act_as_account(spec)
                           ? unpack_archive(&(struct unpack){archive_fd, folder_fd}, error)
                           : error_system(error, "cannot open it");
    view_act_as_root(spec);
    return is_unpacked || error_set(error, error->kind, "cannot unpack the job's upload: %s", error->message);
}
