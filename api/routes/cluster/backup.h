/* Backups that are being sent. */
#pragma once

#include "api/request/api.h"

/* For a server that stops: cuts each of them, since its client may be slow to read it. */
void backups_stop(struct api *api);
