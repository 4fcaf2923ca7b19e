/* The step of preparation (prepare.h) for a task in an image: building its view (keeper/image/view.h). It follows the
 * steps that make what the view shows. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Does nothing for any other task. */
bool image_stage_build(struct preparation *preparation, struct error *error);
void image_stage_release(struct preparation *preparation);
