/* Room for a step among the members of its job: a small scheduler, within what the real one has granted.
 *
 * A step takes the members that it must use, and then the first others that have room, until they are enough. Its
 * processes are dealt out among those in turn, so their numbers are as even as the room allows. */
#pragma once

#include "service/model/steps/step.h"

struct step_room;

/* What the members have, less what the steps of `owner` hold, which may be NULL. The result is NULL unless every member
 * is live and none is stopping. */
struct step_room *step_room_new(const struct job *job, uint32_t index, const struct task_steps *owner);
void step_room_free(struct step_room *room);
typedef struct step_room step_room_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step_room_t, step_room_free)

/* Whether the request would fit if no other step ran. */
bool step_room_check(const struct step_room *room, const struct step_request *request, struct error *error);
/* Gives the step its members and takes their room, if it fits now. */
bool step_room_take(struct step_room *room, struct step *step);
