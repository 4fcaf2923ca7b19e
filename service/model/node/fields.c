/* The fields of a node. Its resources, labels and address have code of their own, and the tags 1 to 3. */
#include "service/model/node/node.h"

enum { NOTE_BYTES_MAX = 1024 };

#define AT(tag, member) FIELD_AT(NODE_OWN, tag, struct node, member)

FIELD_PART(struct node);

static const struct field ROWS[] = {
    {"version", FIELD_TEXT, AT(4, version), "The release of its agent", .traits = FIELD_NULLABLE},
    {"session", FIELD_TEXT, AT(5, session), .traits = FIELD_HIDDEN},
    {"seq", FIELD_INTEGER, AT(6, sequence), .initial = -1, .traits = FIELD_HIDDEN},
    {"last_heartbeat_at", FIELD_TIME, AT(7, heard_at_ms), "When it was last heard",
     .traits = FIELD_NULLABLE | FIELD_ALWAYS_STORED},
    {"note", FIELD_TEXT, AT(8, note), "Shown with the node", .most = NOTE_BYTES_MAX,
     .traits = FIELD_NULLABLE | FIELD_CHANGES},
    {"disabled_gpus", FIELD_DEVICES, AT(9, disabled_gpus), "The devices, from 0, that get no new tasks",
     .traits = FIELD_NULLABLE | FIELD_CHANGES},
    {"cordoned", FIELD_BOOL, AT(10, cordoned), .traits = FIELD_HIDDEN},
    {"draining", FIELD_BOOL, AT(11, draining), .traits = FIELD_HIDDEN},
    {"drain_deadline", FIELD_TIME, AT(12, drain_deadline_ms), .initial = NEVER, .traits = FIELD_HIDDEN},
    {"lost", FIELD_BOOL, AT(13, lost), .traits = FIELD_HIDDEN},
    {"launch_failures", FIELD_INTEGER, AT(14, launch_failures), .traits = FIELD_HIDDEN},
    {"rests", FIELD_INTEGER, AT(15, rests), .traits = FIELD_HIDDEN},
    {"rested_until", FIELD_TIME, AT(16, rested_until_ms), .traits = FIELD_HIDDEN},
    {"only_users", FIELD_TEXTS, AT(17, only_users), "The users whose tasks it takes; empty for everyone"},
    {"images", FIELD_TEXTS, AT(18, images), "The images that it has lately used, and need not pull again"},
    {"gpu_models", FIELD_TEXTS, AT(19, gpu_models), "The model of each device, from 0"},
    {"unusable_gpus", FIELD_DEVICES, AT(20, unusable_gpus), "The devices that its agent finds unfit for tasks"},
    {"gpu_problems", FIELD_TEXTS, AT(21, gpu_problems), "What is wrong with those, or with the driver"},
    {"drain_at", FIELD_TIME, AT(22, drain_at_ms), "When a planned drain begins", .initial = NEVER,
     .traits = FIELD_NULLABLE},
    {NULL},
};

const struct field_table NODE_FIELDS = {ROWS, FIELD_INDEXES, .owns_texts = true};
