/* A server, a registry, and the node n1 that runs its images as `nobody`. All that is returned lasts as long as the
 * test. The node's skopeo is the real one, behind a script that notes each call and can hold up pulls. */
#pragma once

#include "support/expect.h"
#include "support/folder.h"
#include "support/registry.h"
#include "support/wait.h"

struct image_node {
    struct test_server *server;
    struct test_registry *registry;
    struct process *agent;
};

extern struct image_node node;

/* Starts the server and the registry, or skips the test where images cannot run. */
void node_begin(bool needs_password);
/* The agent has a mount namespace of its own, in which `setup` runs first, from the test's folder. `flags` is shell. */
void node_start_agent(const char *setup, const char *flags);
/* Fails the test unless agent, keeper and server end cleanly. */
void node_end(void);

void node_hold_pulls(bool is_held);
/* How often skopeo has been called with that command, such as "copy" or "inspect --raw". */
unsigned node_count_calls(const char *command);

/* `fields` is more of the job, as JSON in which ' stands for ", and may be "". */
const char *node_submit(const char *image, const char *shell, const char *fields);
/* The first task's newest attempt, or NULL. */
const cJSON *node_attempt(const char *job);
const char *node_final_state(const char *job);
/* Of a job that must succeed. */
const char *node_output(const char *job);
/* The message of a job that must fail without having run. */
const char *node_refusal(const char *job);

#define expect_output(image, shell, fields, expected)                             \
    do {                                                                          \
        const char *seen_output = node_output(node_submit(image, shell, fields)); \
        cr_expect_str_eq(seen_output, expected, "it printed:\n%s", seen_output);  \
    } while (0)

#define expect_within(text, part)                                                            \
    do {                                                                                     \
        const char *whole_text = (text), *part_text = (part);                                \
        cr_expect(strstr(whole_text, part_text), "no \"%s\" in: %s", part_text, whole_text); \
    } while (0)
