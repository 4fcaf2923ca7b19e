/* YARN's scheduler configurations as Berth's queues. docs/yarn.md says what becomes of each setting. */
#pragma once

#include "base/json/parse.h"

/* Takes a fair-scheduler.xml or a capacity-scheduler.xml, and gives
 *
 *     {"queues": [{"path", ...}], "dropped": [{"setting", "line", "reason"}], "warnings": [the same]}
 *
 * The queues come parents first, as POST /v1/queues takes them; the notes are in the file's order. A bad file gives
 * NULL, with "line N" as the error's field. */
cJSON *yarn_import(const char *bytes, int length, struct error *error);
