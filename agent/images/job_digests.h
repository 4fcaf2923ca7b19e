/* The digest that each recent job's tag was resolved to, so that all its tasks on this node run the same image. A key
 * is a job and a reference, as a service's revision may change that. The keys that have gone unused longest are
 * forgotten. */
#pragma once

struct job_digests;

struct job_digests *job_digests_new(void);
void job_digests_free(struct job_digests *digests);

/* NULL if it is not known. It lasts until the next job_digests_put(). */
const char *job_digests_find(const struct job_digests *digests, const char *key);
/* Also marks a known key as used. */
void job_digests_put(struct job_digests *digests, const char *key, const char *digest);
