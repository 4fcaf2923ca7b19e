/* The shells' scripts only pass the line to `berth complete`, so they never fall behind the program. */
#include "base/text.h"
#include "cli/commands/table.h"
#include "cli/view/view.h"

#include <string.h>

enum { LOOKUP_TIMEOUT_MS = 1000 };

static const char bash_script[] =
    "_berth() {\n"
    "    local words\n"
    "    IFS=$' \\t' read -ra words <<<\"${COMP_LINE:0:COMP_POINT}\"\n"
    "    [[ ${COMP_LINE:COMP_POINT-1:1} == [[:blank:]] ]] && words+=('')\n"
    "    mapfile -t COMPREPLY < <(\"${1/#\\~/$HOME}\" complete -- \"${words[@]:1}\" 2>/dev/null | cut -f1)\n"
    "}\n"
    "complete -o default -F _berth berth\n";

static const char zsh_script[] =
    "#compdef berth\n"
    "_berth() {\n"
    "    local -a found\n"
    "    found=(${(f)\"$(${~words[1]} complete -- \"${(@)words[2,CURRENT]}\" 2>/dev/null)\"})\n"
    "    found=(${found//:/\\\\:})\n"
    "    found=(${found/$'\\t'/:})\n"
    "    compset -P '--*='\n"
    "    _describe berth found || _files\n"
    "}\n"
    "if [[ $funcstack[1] == _berth ]]; then _berth; else compdef _berth berth; fi\n";

/* The names that the server can offer, by what help calls the operand or the value. */
static const struct {
    const char *placeholder, *path, *key, *about;
} lookups[] = {
    {"JOB", "/v1/jobs", "id", "name"},
    {"NODE", "/v1/nodes?limit=10000", "name", "state"},
    {"QUEUE", "/v1/queues?limit=10000", "path", "policy"},
    {"SCHEDULE", "/v1/schedules?limit=10000", "name", "cron"},
    {"HOOK", "/v1/hooks", "name", "name"},
};

static bool print_script(struct invocation *invocation, struct error *error)
{
    const char *shell = invocation->operands[0];
    if (!g_str_equal(shell, "bash") && !g_str_equal(shell, "zsh"))
        return flag_misuse(error, "there is completion for bash and zsh, but not for \"%s\"", shell);
    fputs(g_str_equal(shell, "bash") ? bash_script : zsh_script, stdout);
    return true;
}

const struct command command_completion = {
    .name = "completion",
    .operands = "SHELL",
    .summary = "Print a script for completion in bash or zsh",
    .details = "It completes commands, flags, and the names of jobs, nodes, queues, schedules and hooks.",
    .examples = "source <(berth completion bash)\nberth completion zsh > ~/.zfunc/_berth",
    .run = print_script,
};

static void offer(const char *word, const char *about, const char *typed)
{
    g_autofree char *printable = text_printable(about);
    if (g_str_has_prefix(word, typed) && text_is_name(word, "_.@-"))
        printf("%s%s%s\n", word, about[0] ? "\t" : "", printable);
}

/* The commands whose names are `stem` and one more word. */
static void offer_commands(const char *stem, const char *typed)
{
    g_autoptr(GPtrArray) commands = command_list();
    for (guint index = 0; index < commands->len; index++) {
        const struct command *command = commands->pdata[index];
        if (g_str_has_prefix(command->name, stem))
            offer(command->name + strlen(stem), command->summary, typed);
    }
}

static void offer_names(struct invocation *line, const char *placeholder, const char *typed)
{
    struct error ignored;
    for (size_t index = 0; index < G_N_ELEMENTS(lookups); index++) {
        if (!g_str_has_prefix(placeholder + (placeholder[0] == '['), lookups[index].placeholder) ||
            !invocation_text(line, "server") || !remote_client(line, &ignored))
            continue;
        g_autoptr(cJSON) page = NULL;
        struct client_request request = {.path = lookups[index].path, .timeout_ms = LOOKUP_TIMEOUT_MS};
        client_send(line->client, &request, &page, &ignored);
        JSON_EACH(item, json_get(page, "items"))
            offer(json_get_text(item, lookups[index].key, ""), json_get_text(item, lookups[index].about, ""), typed);
    }
}

/* `before` are the words between the command's name and the one being typed. */
static void offer_within(const struct command *command, char **before, const char *typed)
{
    guint count = g_strv_length(before);
    const char *equals = typed[0] == '-' ? strchr(typed, '=') : NULL;
    g_autofree char *previous = equals ? g_strndup(typed, equals - typed) : g_strdup(count ? before[count - 1] : "");
    const struct flag *flag = g_str_has_prefix(previous, "--") ? command_find_flag(command, previous + 2) : NULL;
    bool wants_value = flag && flag->value;
    if (wants_value && !equals)
        before[count - 1] = NULL;

    struct invocation line;
    struct error ignored;
    invocation_parse(&line, command, before, &ignored);
    bool in_own_command = line.dashes_at >= 0 || (command->flags_end_at_operand && line.operand_count > 0);
    g_autoptr(GPtrArray) flags = command_flags(command);
    if (wants_value && !in_own_command) {
        for (const char *const *choice = flag->choices; choice && *choice; choice++)
            offer(*choice, "", equals ? equals + 1 : typed);
        offer_names(&line, flag->value, equals ? equals + 1 : typed);
    } else if (typed[0] == '-' && !in_own_command) {
        for (guint index = 0; index < flags->len; index++) {
            flag = flags->pdata[index];
            g_autofree char *written = g_strconcat("--", flag->name, NULL);
            offer(written, flag->help, typed);
        }
    } else if (command->operands && !in_own_command && (!line.operand_count || !strchr(command->operands, ' '))) {
        offer_names(&line, command->operands, typed);
    }
    invocation_release(&line);
}

static bool complete(struct invocation *invocation, struct error *error G_GNUC_UNUSED)
{
    char **words = invocation->operands;
    const char *typed = words[invocation->operand_count - 1];
    words[invocation->operand_count - 1] = NULL;
    if (g_strcmp0(words[0], "help") == 0)
        words++;
    int used;
    const struct command *command = command_find(words, &used);
    g_autofree char *stem = words[0] ? g_strconcat(words[0], " ", NULL) : g_strdup("");
    if (!words[0] || !words[1])
        offer_commands(stem, typed);
    if (command)
        offer_within(command, words + used, typed);
    return true;
}

const struct command command_complete = {
    .name = "complete",
    .operands = "-- WORD...",
    .summary = "Print what the last word of a command line may become",
    .run = complete,
};
