/* For tests of the model and the scheduler: a checked world (oracle/world/world.h) for each test, and short ways to say
 * what it should hold. Lists of jobs are in the order of submission, and leave out those with nothing to show. */
#pragma once

#include <criterion/criterion.h>

#include "oracle/world/world.h"

#define SCENARIO_SUITE(name) TestSuite(name, .init = scenario_begin, .fini = scenario_end, .timeout = 120)

#define SCENARIO_EXPECT(found, expected)                                                                    \
    do {                                                                                                    \
        g_autofree char *text = (found);                                                                    \
        cr_assert(g_str_equal(text, expected), "expected \"%s\", found \"%s\", after:\n%s", expected, text, \
                  scenario->log->str);                                                                      \
    } while (0)

/* Each argument is a line of script. None may be refused, or lead to a broken rule. */
#define PLAY(...) SCENARIO_EXPECT(scenario_play((const char *[]){__VA_ARGS__, NULL}), "")
#define EXPECT_REFUSED(line, message) SCENARIO_EXPECT(scenario_play((const char *[]){line, NULL}), message)
/* "sweep=3 big=1": the tasks that hold resources, and those of them that have been told to stop. */
#define EXPECT_RUNNING(jobs) SCENARIO_EXPECT(scenario_live(false), jobs)
#define EXPECT_STOPPING(jobs) SCENARIO_EXPECT(scenario_live(true), jobs)
/* "big:waiting:n1=1", by node and then by age. */
#define EXPECT_RESERVED(reservations) SCENARIO_EXPECT(scenario_reservations(), reservations)
/* "succeeded running pending", by index. */
#define EXPECT_TASKS(name, states) SCENARIO_EXPECT(scenario_tasks(name), states)
/* "n1:preempted n2:live", oldest first. */
#define EXPECT_ATTEMPTS(name, index, attempts) SCENARIO_EXPECT(scenario_attempts(name, index), attempts)
#define EXPECT_WHY(name, expected) SCENARIO_EXPECT(g_strdup(WHY_REASON_NAMES[scenario_why(name).reason]), expected)

extern struct world *scenario;

void scenario_begin(void);
void scenario_end(void);

/* The leader's. They must exist. */
struct job *scenario_job(const char *name);
struct task *scenario_task(const char *name, uint32_t index);
struct node *scenario_node(const char *name);
struct why scenario_why(const char *name);
int64_t scenario_now_ms(void);

char *scenario_play(const char *const *lines);
char *scenario_live(bool stopping_only);
char *scenario_reservations(void);
char *scenario_tasks(const char *name);
char *scenario_attempts(const char *name, uint32_t index);
