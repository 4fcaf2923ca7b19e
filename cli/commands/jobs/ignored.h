/* What git ignores in a folder that is being packed. Only git can say, so it is asked: for the folder itself, and again
 * for each repository within it. A .gitignore counts even where there is no repository. */
#pragma once

#include "base/archive/pack.h"

/* An `on_folder` for a pack. It also leaves out each .git. */
bool ignored_leave_out(struct pack *pack, const char *name, struct error *error);
