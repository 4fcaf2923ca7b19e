#include "agent/gpus/gpus.h"

#include "agent/gpus/grant.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/log.h"
#include "base/text.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PERIOD_MS = 5000,
    FIRST_PATIENCE_MS = 5000,
    /* Without persistence mode, the driver takes a second or two to wake each card. */
    PATIENCE_MS = 30000,
};

/* Counted by reference, as a thread that hangs outlives the rest. Until `is_done`, the results are the thread's. */
struct inquiry {
    int fd; /* an eventfd, which wakes the loop */
    atomic_bool is_done;
    struct nvml_survey survey;
    struct driver_files files;
};

struct gpus {
    char *roster_path, *visible;
    struct roster roster;
    struct driver_files files;
    char *numbering; /* as it was last saved */
    GStrv problems;
    bool has_news;
    struct gpu_use use;
    bool has_new_use;

    struct inquiry *inquiry; /* or NULL */
    bool is_hung;
    int64_t due_ms; /* of the next inquiry, or the end of the patience with this one */
    uint64_t begun_count, answered_count, wanted_count;
};

static void clear_inquiry(void *pointer)
{
    struct inquiry *inquiry = pointer;
    close(inquiry->fd);
    driver_files_clear(&inquiry->files);
}

static void release_inquiry(struct inquiry *inquiry)
{
    g_atomic_rc_box_release_full(inquiry, clear_inquiry);
}

static void *inquire(void *pointer)
{
    struct inquiry *inquiry = pointer;
    nvml_survey(&inquiry->survey);
    driver_files_find(&inquiry->files, &inquiry->survey);
    inquiry->is_done = true;
    eventfd_write(inquiry->fd, 1);
    release_inquiry(inquiry);
    return NULL;
}

/* NULL if the node is out of descriptors or threads. */
static struct inquiry *begin_inquiry(void)
{
    int fd = eventfd(0, EFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct inquiry *inquiry = g_atomic_rc_box_new0(struct inquiry);
    inquiry->fd = fd;
    GThread *thread = g_thread_try_new("berth-gpus", inquire, g_atomic_rc_box_acquire(inquiry), NULL);
    if (thread) {
        g_thread_unref(thread);
        return inquiry;
    }
    release_inquiry(inquiry);
    release_inquiry(inquiry);
    return NULL;
}

struct gpus *gpus_new(const char *data_dir)
{
    struct gpus *gpus = g_new0(struct gpus, 1);
    gpus->roster_path = g_build_filename(data_dir, "gpus", NULL);
    gpus->visible = g_strdup(g_getenv(GRANT_VARIABLE));
    gpus->problems = g_new0(char *, 1);
    return gpus;
}

void gpus_free(struct gpus *gpus)
{
    if (!gpus)
        return;
    g_clear_pointer(&gpus->inquiry, release_inquiry);
    driver_files_clear(&gpus->files);
    g_strfreev(gpus->problems);
    g_free(gpus->numbering);
    g_free(gpus->visible);
    g_free(gpus->roster_path);
    g_free(gpus);
}

/* No task outlives a crash of the machine, so the file need not either. */
static void note_numbering(struct gpus *gpus)
{
    g_autofree char *numbering = roster_print(&gpus->roster);
    if (g_str_equal(numbering, gpus->numbering))
        return;
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(gpus->roster_path, numbering, -1, G_FILE_SET_CONTENTS_NONE, 0600, &failure))
        log_warn("cannot save the numbers of the GPUs: %s", failure->message);
    g_free(gpus->numbering);
    gpus->numbering = g_steal_pointer(&numbering);
    gpus->has_news = true;
}

static void note_problems(struct gpus *gpus)
{
    g_auto(GStrv) known = gpus->problems;
    gpus->problems = roster_problems(&gpus->roster);
    if (g_strv_equal((const char *const *)known, (const char *const *)gpus->problems))
        return;
    gpus->has_news = true;
    for (char **problem = gpus->problems; *problem; problem++)
        if (!g_strv_contains((const char *const *)known, *problem))
            log_warn("%s", *problem);
    if (!gpus->problems[0])
        log_info("nothing is wrong with the GPUs any more");
}

static void note_use(struct gpus *gpus, const struct nvml_survey *survey)
{
    gpus->use.known = 0;
    for (unsigned number = 0; number < gpus->roster.count; number++) {
        unsigned index = (unsigned)gpus->roster.entries[number].index;
        if (!roster_is_usable(&gpus->roster, number) || index >= survey->count || !survey->cards[index].has_use)
            continue;
        const struct card *card = &survey->cards[index];
        gpus->use.known |= UINT64_C(1) << number;
        gpus->use.devices[number] =
            (struct gpu_reading){card->busy_percent, card->memory_bytes, card->total_memory_bytes};
    }
    gpus->has_new_use = gpus->roster.count > 0;
}

static void take_answer(struct gpus *gpus, int64_t now_ms)
{
    roster_update(&gpus->roster, &gpus->inquiry->survey, gpus->visible);
    note_numbering(gpus);
    note_use(gpus, &gpus->inquiry->survey);
    note_problems(gpus);
    struct driver_files former = gpus->files;
    gpus->files = gpus->inquiry->files;
    gpus->inquiry->files = former;
    g_clear_pointer(&gpus->inquiry, release_inquiry);
    gpus->answered_count = gpus->begun_count;
    gpus->is_hung = false;
    gpus->due_ms = now_ms + PERIOD_MS;
}

/* No second thread is sent after the first, whose answer still counts if it ever comes. */
static void give_up_waiting(struct gpus *gpus)
{
    g_strlcpy(gpus->roster.failure, "NVIDIA's driver does not answer", sizeof gpus->roster.failure);
    note_problems(gpus);
    gpus->is_hung = true;
    gpus->due_ms = INT64_MAX;
}

int64_t gpus_advance(struct gpus *gpus, int64_t now_ms)
{
    if (gpus->inquiry && gpus->inquiry->is_done)
        take_answer(gpus, now_ms);
    else if (gpus->inquiry && now_ms >= gpus->due_ms)
        give_up_waiting(gpus);
    if (!gpus->inquiry && (now_ms >= gpus->due_ms || gpus->wanted_count > gpus->begun_count)) {
        gpus->inquiry = begin_inquiry();
        gpus->begun_count++;
        gpus->answered_count += !gpus->inquiry;
        gpus->due_ms = now_ms + (gpus->inquiry ? PATIENCE_MS : PERIOD_MS);
    }
    return gpus->due_ms;
}

void gpus_start(struct gpus *gpus, bool has_tasks)
{
    if (!g_file_get_contents(gpus->roster_path, &gpus->numbering, NULL, NULL))
        gpus->numbering = g_strdup("");
    if (has_tasks)
        roster_parse(&gpus->roster, gpus->numbering);
    gpus_advance(gpus, clock_monotonic_ms());
    if (gpus->inquiry && poll(&(struct pollfd){gpus->inquiry->fd, POLLIN}, 1, FIRST_PATIENCE_MS) == 1)
        take_answer(gpus, clock_monotonic_ms());
    else if (gpus->inquiry)
        give_up_waiting(gpus);
    gpus->has_news = false;
}

int gpus_fd(const struct gpus *gpus)
{
    return gpus->inquiry ? gpus->inquiry->fd : -1;
}

bool gpus_take_news(struct gpus *gpus)
{
    bool has_news = gpus->has_news;
    gpus->has_news = false;
    return has_news;
}

const struct gpu_use *gpus_take_use(struct gpus *gpus)
{
    bool is_new = gpus->has_new_use;
    gpus->has_new_use = false;
    return is_new ? &gpus->use : NULL;
}

void gpus_describe(const struct gpus *gpus, cJSON *description)
{
    const struct roster *roster = &gpus->roster;
    cJSON *models = json_put(description, "gpu_models", json_array());
    cJSON *unusable = json_put(description, "unusable_gpus", json_array());
    json_put(description, "gpu_problems", json_texts((const char *const *)gpus->problems));
    const char *distinct[NVML_CARDS_MAX + 1] = {NULL};
    unsigned distinct_count = 0;
    for (unsigned number = 0; number < roster->count; number++) {
        const char *model = roster->entries[number].card.model;
        json_append(models, json_text(*model ? model : "unknown"));
        if (*model && text_index(model, distinct) < 0)
            distinct[distinct_count++] = model;
        if (!roster_is_usable(roster, number))
            json_append(unusable, json_integer(number));
    }
    cJSON *resources = cJSON_GetObjectItemCaseSensitive(description, "resources");
    if (!cJSON_GetObjectItemCaseSensitive(resources, "gpu"))
        json_put(resources, "gpu", json_integer(roster->count));
    cJSON *labels = cJSON_GetObjectItemCaseSensitive(description, "labels");
    if (distinct_count > 0 && !cJSON_GetObjectItemCaseSensitive(labels, "gpu_model"))
        json_put(labels, "gpu_model", distinct_count > 1 ? json_texts(distinct) : json_text(distinct[0]));
}

uint64_t gpus_doubt(struct gpus *gpus)
{
    return gpus->roster.count > 0 ? gpus->wanted_count = gpus->begun_count + 1 : 0;
}

bool gpus_have_answered(const struct gpus *gpus, uint64_t ticket)
{
    return gpus->is_hung || gpus->answered_count >= ticket;
}

void gpus_assign(const struct gpus *gpus, struct task_spec *spec, bool can_deny_devices)
{
    grant_gpus(spec, &(struct grant_source){&gpus->roster, &gpus->files, gpus->visible, can_deny_devices});
}
