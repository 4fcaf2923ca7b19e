#include "agent/images/operation.h"

#include "agent/images/tool.h"

#include <sys/eventfd.h>
#include <unistd.h>

static bool carry_out(struct image_operation *operation)
{
    const struct registry_request *request = &operation->request;
    if (operation->kind == IMAGE_RESOLVE)
        return registry_resolve(request, operation->digest, &operation->error);
    if (operation->kind == IMAGE_PULL)
        return registry_pull(request, operation->digest, operation->folder, &operation->error);
    const char *const remove[] = {"rm", "-rf", "--one-file-system", operation->folder, NULL};
    return tool_run((struct tool_call){remove, .cancel_fd = request->cancel_fd}, NULL, &operation->error);
}

static void finish(struct image_operation *operation)
{
    operation->is_done = true;
    eventfd_write(operation->done_fd, 1);
}

static void *run(void *pointer)
{
    struct image_operation *operation = pointer;
    operation->has_succeeded = carry_out(operation);
    finish(operation);
    return NULL;
}

struct image_operation *image_operation_start(const struct image_operation *wanted)
{
    struct image_operation *operation = g_memdup2(wanted, sizeof *wanted);
    if ((operation->request.cancel_fd = eventfd(0, EFD_CLOEXEC)) < 0 ||
        !(operation->thread = g_thread_try_new("image", run, operation, NULL))) {
        error_system(&operation->error, "the node cannot start another thread");
        finish(operation);
    }
    return operation;
}

void image_operation_cancel(struct image_operation *operation)
{
    operation->is_cancelled = true;
    if (operation->thread)
        eventfd_write(operation->request.cancel_fd, 1);
}

void image_operation_free(void *pointer)
{
    struct image_operation *operation = pointer;
    image_operation_cancel(operation);
    if (operation->thread)
        g_thread_join(operation->thread);
    if (operation->request.cancel_fd >= 0)
        close(operation->request.cancel_fd);
    g_free(operation->folder);
    g_free(operation);
}
