/* A notice in one line, for people: "Job train (k3f9x2ab-17) of ada failed: exit code 3". */
#pragma once

#include "service/model/job/notify.h"

enum sentence_form {
    SENTENCE_PLAIN,
    SENTENCE_FOR_CHAT, /* Slack and Mattermost find no mention, link or Markdown in what users have named */
};

/* Valid UTF-8 without control characters. `job` is NULL if there is none, or it has been purged. Free it. */
char *sentence_of(const struct notify_facts *facts, const struct job *job, enum sentence_form form);
