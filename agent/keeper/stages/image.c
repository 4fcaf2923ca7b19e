#include "agent/keeper/stages/image.h"

#include "agent/keeper/image/view.h"

#include <unistd.h>

bool image_stage_build(struct preparation *preparation, struct error *error)
{
    const struct task_spec *spec = preparation->spec;
    if (!spec->image_root)
        return true;
    struct image_view *view = preparation->view = g_new(struct image_view, 1);
    view->fd = -1;
    if (!image_layout_init(&view->layout, spec, preparation->directory, preparation->tmpdir, error))
        return false;
    return (view->fd = image_view_build(spec, &view->layout, error)) >= 0;
}

static void close_view(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

/* The last to let go of a namespace unmounts it, and frees all that the task left in memory. */
void image_stage_release(struct preparation *preparation)
{
    struct image_view *view = preparation->view;
    if (!view)
        return;
    struct error ignored;
    if (view->fd >= 0 &&
        !thread_pool_run(preparation->runtime->threads, close_view, GINT_TO_POINTER(view->fd), &ignored))
        close(view->fd);
    image_layout_clear(&view->layout);
    g_free(view);
}
