/* Steps as text. */
#pragma once

#include "cli/view/view.h"

extern const struct listing step_text_steps;
