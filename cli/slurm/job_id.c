#include "cli/slurm/job_id.h"

#include "base/json/read.h"

#include <string.h>

#define DIGITS "0123456789"

static bool read_step(const char *text, int64_t *step)
{
    *step = g_str_equal(text, "batch") ? JOB_ID_BATCH_STEP : JOB_ID_EXTERN_STEP;
    return g_str_equal(text, "batch") || g_str_equal(text, "extern") ||
           g_ascii_string_to_signed(text, 10, 0, INT32_MAX, step, NULL);
}

/* It changes the text. */
static bool read_elements(char *text, struct indices **elements)
{
    if (g_str_equal(text, "*"))
        return true;
    if (text[0] == '[' && g_str_has_suffix(text, "]"))
        *strpbrk(++text, "%]") = '\0';
    else if (text[strspn(text, DIGITS)])
        return false;
    struct error ignored;
    *elements = indices_parse(text, &ignored);
    return *elements != NULL;
}

/* Ends the text at the mark, and returns what followed; NULL if it has none. */
static char *cut_at(char *text, char mark)
{
    char *found = strchr(text, mark);
    if (found)
        *found++ = '\0';
    return found;
}

bool job_id_parse(const char *text, struct job_id *id, struct error *error)
{
    g_autofree char *number = g_strdup(text);
    char *step = cut_at(number, '.'), *elements = cut_at(number, '_');
    *id = (struct job_id){.step = JOB_ID_NO_STEP};
    return (g_ascii_string_to_signed(number, 10, 1, JSON_INTEGER_MAX, &id->number, NULL) &&
            (!step || read_step(step, &id->step)) && (!elements || read_elements(elements, &id->elements))) ||
           error_invalid(error, NULL, "Invalid job id %.64s", text);
}

void job_id_clear(struct job_id *id)
{
    g_clear_pointer(&id->elements, g_free);
}

GArray *job_ids_new(void)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(struct job_id));
    g_array_set_clear_func(ids, (GDestroyNotify)job_id_clear);
    return ids;
}

bool job_ids_add(GArray *ids, const char *list, struct error *error)
{
    while (*(list += strspn(list, ", \n"))) {
        size_t length = strcspn(list, ", \n[");
        if (list[length] == '[')
            length += strcspn(list + length, "]");
        length += strcspn(list + length, ", \n");
        g_autofree char *text = g_strndup(list, length);
        struct job_id id;
        if (!job_id_parse(text, &id, error))
            return false;
        g_array_append_val(ids, id);
        list += length;
    }
    return true;
}

bool job_id_has_element(const struct job_id *id, uint32_t index)
{
    return !id->elements || indices_at(id->elements, indices_position(id->elements, index)) == index;
}
