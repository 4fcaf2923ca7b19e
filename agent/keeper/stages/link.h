/* mpirun has its ranks start at the path that $PWD gives for its own directory, and each member's fresh directory has
 * another. So each gets a link in /tmp, which has the same name on all of the gang's nodes, and that is its $PWD.
 * Members on one machine share a link: task 0's if it is among them. Both functions are steps of preparation. */
#pragma once

#include "agent/keeper/stages/execution.h"

bool link_make(struct preparation *preparation, struct error *error);
void link_remove(struct preparation *preparation);
