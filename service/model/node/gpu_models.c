#include "service/model/node/gpu_models.h"

#include <string.h>

#include "base/text.h"
#include "service/model/core/resources.h"

#define SEPARATORS " -"

/* Bounds on the runs that one heartbeat can cause. No real name has more words. */
enum { WORDS_MAX = 8, MODEL_BYTES_MAX = 96 };

static const char *const BRANDS[] = {"NVIDIA", "GeForce", "Quadro", "Tesla", NULL};

static void add_runs(GPtrArray *names, const char *model)
{
    const char *starts[WORDS_MAX];
    size_t count = 0;
    for (const char *rest = model; *(rest += strspn(rest, SEPARATORS)) && count < WORDS_MAX;) {
        g_autofree char *word = g_strndup(rest, strcspn(rest, SEPARATORS));
        if (count > 0 || text_index(word, BRANDS) < 0)
            starts[count++] = rest;
        rest += strlen(word);
        for (size_t first = 0; first < count; first++) {
            g_ptr_array_add(names, g_strndup(starts[first], (size_t)(rest - starts[first])));
            g_ptr_array_add(names, g_ascii_strdown(starts[first], rest - starts[first]));
        }
    }
}

char **gpu_model_names(const char *const *models)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t index = 0; models[index]; index++) {
        g_ptr_array_add(names, g_strdup(models[index]));
        if (index < GPU_DEVICES_MAX && strlen(models[index]) <= MODEL_BYTES_MAX)
            add_runs(names, models[index]);
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

struct gpu_mix *gpu_mix_create(const char *const *models)
{
    uint64_t alike[GPU_DEVICES_MAX] = {0}, firsts = 0; /* by the first device of each model */
    for (int device = 0; models && models[device] && device < GPU_DEVICES_MAX; device++) {
        int first = text_index(models[device], models);
        alike[first] |= UINT64_C(1) << device;
        firsts |= UINT64_C(1) << first;
    }
    size_t count = (size_t)__builtin_popcountll(firsts);
    if (count < 2)
        return NULL;
    struct gpu_mix *mix = g_malloc0(sizeof *mix + count * sizeof *mix->groups);
    BITS_EACH(first, firsts)
        mix->groups[mix->count++] =
            (struct gpu_group){alike[first], gpu_model_names((const char *[]){models[first], NULL})};
    return mix;
}

void gpu_mix_destroy(struct gpu_mix *mix)
{
    for (size_t index = 0; mix && index < mix->count; index++)
        g_strfreev(mix->groups[index].names);
    g_free(mix);
}

uint64_t gpu_mix_find(const struct gpu_mix *mix, const char *const *names)
{
    uint64_t devices = 0;
    for (; *names; names++)
        for (const struct gpu_group *group = mix->groups; group < mix->groups + mix->count; group++)
            if (text_index(*names, (const char *const *)group->names) >= 0)
                devices |= group->devices;
    return devices;
}
