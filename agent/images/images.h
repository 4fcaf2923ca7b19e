/* Gets the images that attempts need, with no daemon, and keeps each for as long as one needs it.
 *
 * An attempt *claims* its image, and the claim goes through three states:
 *
 *     resolving   its tag is being turned into a digest. That is done once for each job, by a question that is put
 *                 after the claim, so a job never gets an image that was replaced before its submission.
 *     pulling     the digest is being downloaded and unpacked, once for all who claim it
 *     settled     the image is there, or the claim has failed
 *
 * Work for which no claim waits any longer is cancelled. When the disk fills, images without a claim are dropped. A
 * settled claim outlasts the agent. Any other ends with it, and the server orders that attempt again.
 *
 * Each part uses only those after it: settings, job_digests, operation, cache, registry, tool. The keeper enters the
 * image (keeper/image/). */
#pragma once

#include "agent/config.h"
#include "protocol/task_spec.h"

struct images;
struct image_claim;

struct images *images_new(const struct agent_config *config, const char *data_dir, struct error *error);
/* Cancels what is under way. */
void images_free(struct images *images);

/* Why this agent cannot get images, or NULL. */
const char *images_obstacle(const struct images *images);
/* The references of some that the node has, ending with NULL. The list lasts until the next call of any function. */
const char *const *images_recent(struct images *images);

/* Readable when images_advance() has something to do. */
int images_fd(const struct images *images);
/* Returns when it is next to be called, by the monotonic clock, or INT64_MAX. */
int64_t images_advance(struct images *images, int64_t now_ms);

/* For a spec with an image, of an attempt that has no claim. */
struct image_claim *images_claim(struct images *images, const struct task_spec *spec);
/* Completes the spec from the image of a settled claim, or else with a refusal. */
void images_assign(struct images *images, const struct image_claim *claim, struct task_spec *spec);
void images_release(struct images *images, struct image_claim *claim);
/* NULL if the attempt has none. */
struct image_claim *images_find_claim(const struct images *images, const char *attempt);
/* Releases the claims of all attempts but the keys of `kept`. */
void images_sweep(struct images *images, GHashTable *kept);

bool image_claim_is_settled(const struct image_claim *claim);
/* NULL until it has been resolved. */
const char *image_claim_digest(const struct image_claim *claim);
