#include "service/replica/backup.h"

#include "base/json/write.h"
#include "cli/flags/input.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

#include <inttypes.h>
#include <unistd.h>

static void report(const struct invocation *invocation, const char *done, const struct backup_summary *summary)
{
    g_autoptr(cJSON) answer = json_object();
    json_put(answer, "cluster", json_text(summary->cluster));
    json_put(answer, "taken_at", json_time(summary->taken_at_ms));
    json_put(answer, "records", json_integer((int64_t)summary->records));
    if (!view_json(invocation, answer))
        terminal_note("%s %" PRIu64 " records of cluster %s, as of %s.", done, summary->records, summary->cluster,
                      json_get_text(answer, "taken_at", "?"));
}

static bool save(const char *path, struct bytes backup, struct error *error)
{
    if (g_str_equal(path, "-"))
        return fwrite(backup.data, 1, backup.length, stdout) == backup.length || error_system(error, "cannot write");
    /* The file is replaced by renaming another over it, which must never befall a device, a pipe or a link. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return error_invalid(error, NULL, "%s is not a plain file: name one, or - for the standard output", path);
    g_autofree char *target = realpath(path, NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(target ? target : path, backup.data, (gssize)backup.length,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, &failure) ||
           error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, failure->message);
}

static bool back_up(struct invocation *invocation, struct error *error)
{
    const char *path = invocation->operands[0];
    if (g_str_equal(path, "-") && (isatty(STDOUT_FILENO) || invocation_switch(invocation, "json")))
        return flag_misuse(error, "a backup is not text: name a file, or give it the standard output to itself");
    if (!remote_client(invocation, error))
        return false;
    struct client_call *call = client_start(
        invocation->client, &(struct client_request){.path = "/v1/backup", .timeout_ms = CLIENT_NO_TIMEOUT});
    while (!client_call_is_done(call))
        client_wait(invocation->client, NULL, 0, CLIENT_NO_TIMEOUT);
    struct backup_summary summary;
    bool saved = client_call_result(call, NULL, error) && backup_check(client_call_body(call), &summary, error) &&
                 save(path, client_call_body(call), error);
    client_call_free(call);
    if (saved)
        report(invocation, "Saved", &summary);
    return saved;
}

const struct command command_backup = {
    .name = "backup",
    .operands = "FILE",
    .summary = "Save the state of a live cluster to one file",
    .details = "The file holds jobs' environments, so only you may read it. It is checked before it replaces an older "
               "one. A FILE of - is the standard output.",
    .examples = "berth backup berth-$(date +%F).backup",
    .groups = {&view_flags, &remote_flags},
    .run = back_up,
};

static bool restore(struct invocation *invocation, struct error *error)
{
    struct store_config store = {
        .url = invocation_text(invocation, "redis"),
        .data_dir = invocation_text(invocation, "data-dir"),
        .prefix = invocation_text(invocation, "redis-prefix"),
        .ca_file = invocation_text(invocation, "redis-ca"),
        .allow_loss = invocation_switch(invocation, "redis-allow-loss"),
    };
    int64_t wait = 0;
    if (!invocation_integer(invocation, "redis-wait", 0, STORE_WAIT_MAX, &wait, error))
        return false;
    store.wait = (unsigned)wait;
    if (!store.url && !store.data_dir)
        return flag_misuse(error, "say where to restore to, with --redis or --data-dir");
    size_t length;
    g_autofree char *data = input_read_unbounded(invocation->operands[0], &length, error);
    struct backup_summary summary;
    if (!data || !backup_restore(&store, (struct bytes){data, length}, &summary, error))
        return false;
    report(invocation, "Restored", &summary);
    terminal_note("Every node is cordoned. Start a server, check the jobs, and then `berth uncordon` the nodes.");
    terminal_note("Tokens other than nodes' are suspended. Revoke any that were revoked since the backup, and then "
                  "`berth token resume --all`.");
    return true;
}

const struct command command_restore = {
    .name = "restore",
    .operands = "FILE",
    .summary = "Load a backup into an empty store, while no server runs",
    .details = "A store that has been used, a Redis that could lose it, or a file that is cut or damaged, is refused "
               "before anything is written. The cluster keeps its id, every node comes back cordoned, and tokens other "
               "than nodes' are suspended.",
    .examples = "berth restore --redis redis://db.lab:6379 berth-2026-03-01.backup\n"
                "berth restore --data-dir ~/.local/state/berth/server berth-2026-03-01.backup",
    .flags =
        (const struct flag[]){
            {"data-dir", "DIR", "The data directory of a server with a private Redis"},
            {"redis", "URL", "Or the Redis that the servers share", .secret = true},
            {"redis-prefix", "TEXT", "As the servers have it"},
            {"redis-ca", "FILE", "As the servers have it"},
            {"redis-wait", "N", "As the servers have it"},
            {"redis-allow-loss", NULL, "As the servers have it"},
            {0},
        },
    .groups = {&view_flags},
    .run = restore,
};
