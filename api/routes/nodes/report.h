/* What a node says in a heartbeat. Fields and reasons of later releases are skipped. */
#pragma once

#include "api/handler/call.h"
#include "protocol/capability.h"
#include "service/model/core/kinds.h"
#include "service/model/lifecycle/heartbeat.h"

/* It points into the call's body and parameters, and into itself, so it cannot be copied. */
struct node_report {
    struct heartbeat beat;
    int64_t wait_ms; /* at most the interval */
    const char *cluster;

    const char *capabilities[CAPABILITY_COUNT + 1];
    struct resources resources;
    struct kinds_draft *kinds; /* set only along with beat.resources */
};

/* How often a node must report. */
int64_t report_interval_ms(int64_t node_timeout_ms);

/* Changes nothing, so any replica may call it. Refuses a bad name or field (422) and another cluster's node (409).
 * Release the report after failure too. */
bool report_read(struct call *call, struct node_report *report);
void report_release(struct node_report *report);

/* On the leader, before anything else has changed the model. NULL, with a 409 in the call, if it is refused. */
struct node *report_apply(struct call *call, const struct node_report *report);
