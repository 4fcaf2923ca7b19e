#include "cli/view/view.h"

#include "base/json/write.h"
#include "base/text.h"
#include "cli/text/terminal.h"

#define JSON_FLAG "json", NULL, "Print the API's answer"

const struct flag_group view_flags = {"Output flags", (const struct flag[]){{JSON_FLAG}, {0}}};

const struct flag_group view_list_flags = {
    "List flags",
    (const struct flag[]){
        {"quiet", NULL, "Print only the ids or names", .letter = 'q'},
        {JSON_FLAG},
        {0},
    },
};

bool view_json(const struct invocation *invocation, const cJSON *answer)
{
    if (!invocation_switch(invocation, "json"))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, answer);
    /* JSON allows DEL and the C1 controls in a string as they are, and a terminal would obey them. */
    for (const unsigned char *byte = (unsigned char *)text->str; *byte; byte++) {
        if (*byte == 0x7f || (*byte == 0xc2 && byte[1] >= 0x80 && byte[1] < 0xa0))
            printf("\\u%04x", *byte == 0x7f ? *byte : *++byte);
        else
            putchar_unlocked(*byte);
    }
    putchar('\n');
    return true;
}

void view_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    puts(printable);
}

void view_item(const struct column *columns, const cJSON *item)
{
    g_autoptr(GString) out = g_string_new(NULL);
    table_draw_item(out, columns, item);
    fputs(out->str, stdout);
}

void view_table(const struct column *columns, const cJSON *items)
{
    g_autoptr(GString) out = g_string_new(NULL);
    table_draw(out, columns, items);
    fputs(out->str, stdout);
}

/* That the page is empty, or has more after it, is said on stderr. */
static void show_page(const struct invocation *invocation, const struct listing *listing, const cJSON *page)
{
    const cJSON *items = json_get(page, "items");
    if (view_json(invocation, page))
        return;
    if (invocation_switch(invocation, "quiet")) {
        JSON_EACH(item, items)
            view_line("%s", json_get_text(item, listing->key, ""));
    } else if (json_first(items)) {
        view_table(listing->columns, items);
    } else {
        terminal_note("No %s.", listing->plural);
    }
    if (json_get(page, "next"))
        terminal_note("There are more %s; --all shows them.", listing->plural);
}

bool view_list(struct invocation *invocation, const struct listing *listing, const char *path, struct error *error)
{
    int64_t most = REMOTE_ALL;
    if (!invocation_switch(invocation, "all") && !invocation_integer(invocation, "limit", 1, REMOTE_ALL, &most, error))
        return false;
    g_autoptr(cJSON) page = remote_list(invocation, path, most, error);
    if (page)
        show_page(invocation, listing, page);
    return page != NULL;
}

bool view_named(struct invocation *invocation, const char *collection, const struct column *columns,
                struct error *error)
{
    g_autofree char *path = remote_path(collection, invocation->operands[0], NULL);
    g_autoptr(cJSON) item = remote_get(invocation, path, error);
    if (item && !view_json(invocation, item))
        view_item(columns, item);
    return item != NULL;
}

bool view_change(struct invocation *invocation, const struct view_change *change, struct error *error)
{
    for (char **name = change->names ? change->names : invocation->operands; *name; name++) {
        g_autofree char *path = remote_path(change->collection, *name, change->rest);
        g_autoptr(cJSON) answer = remote_send(invocation, change->method, path, change->body, error);
        if (!answer)
            return false;
        if (!view_json(invocation, answer))
            terminal_note("%s %s.", change->done, *name);
    }
    return true;
}
