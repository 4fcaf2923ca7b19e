#include "agent/gpus/roster.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define BIT(index) (UINT64_C(1) << (index))

/* CUDA counts only the cards that it may open. */
static int find_by_number(const struct nvml_survey *survey, guint64 number)
{
    for (unsigned index = 0; index < survey->count; index++)
        if (survey->cards[index].condition != CARD_DENIED && number-- == 0)
            return (int)index;
    return -1;
}

/* The start of a UUID will do, if only one card has it. */
static int find_by_uuid(const struct nvml_survey *survey, const char *start)
{
    int found = -1;
    for (unsigned index = 0; index < survey->count; index++) {
        if (g_ascii_strncasecmp(survey->cards[index].uuid, start, strlen(start)) != 0)
            continue;
        if (found >= 0)
            return -1;
        found = (int)index;
    }
    return found;
}

/* As for CUDA, the list ends at the first item that is no card's number. A UUID that is not found does not end it,
 * since that of a lost card is not. */
static uint64_t visible_cards(const struct nvml_survey *survey, const char *visible)
{
    if (!visible)
        return UINT64_MAX;
    uint64_t cards = 0;
    g_auto(GStrv) items = g_strsplit(visible, ",", -1);
    for (char **item = items; *item; item++) {
        bool is_uuid = g_str_has_prefix(g_strstrip(*item), "GPU-") || g_str_has_prefix(*item, "MIG-");
        guint64 number;
        int index = is_uuid ? find_by_uuid(survey, *item) : -1;
        if (!is_uuid && (!g_ascii_string_to_unsigned(*item, 10, 0, NVML_CARDS_MAX, &number, NULL) ||
                         (index = find_by_number(survey, number)) < 0))
            break;
        cards |= index < 0 ? 0 : BIT(index);
    }
    return cards;
}

/* The entry's card among those that no other entry has taken, or -1. */
static int recognise(const struct roster_entry *entry, const struct nvml_survey *survey, uint64_t taken, bool by_uuid)
{
    for (unsigned index = 0; index < survey->count; index++) {
        const char *uuid = survey->cards[index].uuid;
        bool has_uuids = *uuid && *entry->card.uuid;
        if (!(taken & BIT(index)) &&
            (by_uuid ? has_uuids && g_str_equal(uuid, entry->card.uuid) : !has_uuids && (int)index == entry->index))
            return (int)index;
    }
    return -1;
}

/* CUDA may leave out of its count a card that it cannot open, and has its own ways with any machine that uses MIG. */
static bool is_index_sure(const struct nvml_survey *survey, unsigned index)
{
    for (unsigned other = 0; other < survey->count; other++) {
        enum card_condition condition = survey->cards[other].condition;
        if (condition == CARD_PARTITIONED || (other < index && condition != CARD_FIT && condition != CARD_DAMAGED))
            return false;
    }
    return true;
}

static void take_card(struct roster_entry *entry, const struct nvml_survey *survey, unsigned index)
{
    const struct card *card = &survey->cards[index];
    entry->index = (int)index;
    entry->has_sure_index = is_index_sure(survey, index);
    entry->card.condition = card->condition;
    entry->card.minor = card->minor >= 0 ? card->minor : entry->card.minor;
    if (*card->uuid)
        g_strlcpy(entry->card.uuid, card->uuid, NVML_TEXT_SIZE);
    if (*card->model)
        g_strlcpy(entry->card.model, card->model, NVML_TEXT_SIZE);
}

/* Returns the cards that were recognised. An entry whose card is not listed is lost. */
static uint64_t update_entries(struct roster *roster, const struct nvml_survey *survey)
{
    uint64_t taken = 0, found = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned number = 0; number < roster->count; number++) {
            struct roster_entry *entry = &roster->entries[number];
            if (found & BIT(number))
                continue;
            int index = recognise(entry, survey, taken, pass == 0);
            entry->card.condition = CARD_LOST;
            if (index < 0)
                continue;
            take_card(entry, survey, (unsigned)index);
            taken |= BIT(index);
            found |= BIT(number);
        }
    }
    return taken;
}

void roster_update(struct roster *roster, const struct nvml_survey *survey, const char *visible)
{
    g_strlcpy(roster->failure, survey->failure, sizeof roster->failure);
    roster->denied_count = 0;
    uint64_t known = update_entries(roster, survey), wanted = visible_cards(survey, visible);
    /* Once a card has left the list, the numbers in the variable no longer mean what they did. */
    if (visible && (unsigned)__builtin_popcountll(known) < roster->count)
        return;
    for (struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        entry->is_hidden = entry->card.condition == CARD_FIT && !(wanted & BIT(entry->index));
    for (unsigned index = 0; index < survey->count && roster->count < NVML_CARDS_MAX; index++) {
        if (!(wanted & ~known & BIT(index)))
            continue;
        if (survey->cards[index].condition == CARD_DENIED) {
            roster->denied_count++;
            continue;
        }
        struct roster_entry *entry = &roster->entries[roster->count++];
        *entry = (struct roster_entry){.card.minor = -1};
        take_card(entry, survey, index);
    }
}

bool roster_is_usable(const struct roster *roster, unsigned number)
{
    assert(number < roster->count);
    return !*roster->failure && roster->entries[number].card.condition == CARD_FIT &&
           !roster->entries[number].is_hidden;
}

char *roster_problem(const struct roster *roster, unsigned number)
{
    static const char *const words[] = {
        [CARD_FIT] = "is no longer in the agent's CUDA_VISIBLE_DEVICES",
        [CARD_DAMAGED] = "has reported an uncorrectable error, and needs a reset",
        [CARD_PARTITIONED] = "is in MIG mode",
        [CARD_DENIED] = "is denied to the agent",
        [CARD_LOST] = "is lost: it has fallen off the bus",
        [CARD_SILENT] = "does not answer: try nvidia-smi",
    };
    assert(!roster_is_usable(roster, number));
    if (*roster->failure)
        return g_strdup(roster->failure);
    return g_strdup_printf("GPU %u %s", number, words[roster->entries[number].card.condition]);
}

GStrv roster_problems(const struct roster *roster)
{
    GPtrArray *problems = g_ptr_array_new();
    if (*roster->failure)
        g_ptr_array_add(problems, g_strdup(roster->failure));
    for (unsigned number = 0; number < roster->count && !*roster->failure; number++)
        if (!roster_is_usable(roster, number))
            g_ptr_array_add(problems, roster_problem(roster, number));
    if (roster->denied_count > 0)
        g_ptr_array_add(problems, g_strdup_printf("the agent is denied permission to open %u of the machine's GPUs",
                                                  roster->denied_count));
    g_ptr_array_add(problems, NULL);
    return (GStrv)g_ptr_array_free(problems, FALSE);
}

char *roster_print(const struct roster *roster)
{
    GString *text = g_string_new(NULL);
    for (const struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        g_string_append_printf(text, "%d\t%s\t%s\n", entry->index, entry->card.uuid, entry->card.model);
    return g_string_free(text, FALSE);
}

void roster_parse(struct roster *roster, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && roster->count < NVML_CARDS_MAX; line++) {
        g_auto(GStrv) words = g_strsplit(*line, "\t", 3);
        if (g_strv_length(words) != 3)
            continue;
        struct roster_entry *entry = &roster->entries[roster->count++];
        *entry = (struct roster_entry){{CARD_SILENT, .minor = -1}, (int)strtol(words[0], NULL, 10)};
        g_strlcpy(entry->card.uuid, words[1], NVML_TEXT_SIZE);
        g_strlcpy(entry->card.model, words[2], NVML_TEXT_SIZE);
    }
}
