#include "agent/attempts/credential.h"

#include "base/secret.h"

#include <sodium.h>
#include <string.h>

/* The task's account may be unable to read the agent's own file. */
static void give_authority(struct hostfiles *hostfiles, struct task_spec *spec, const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure)) {
        spec->refusal = spec->refusal ? spec->refusal : g_strconcat("the node's --ca-cert: ", failure->message, NULL);
        return;
    }
    /* Such a file may hold a key too. */
    g_autoptr(GRegex) other =
        g_regex_new("-----BEGIN [^-]*KEY-----.*?-----END [^-]*-----", G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autofree char *certificates = g_regex_replace_literal(other, text, -1, 0, "", 0, NULL);
    hostfiles_give(hostfiles, spec, HOSTFILE_AUTHORITY, certificates, (const char *[]){"BERTH_CA_CERT", NULL});
}

char *credential_provide(struct hostfiles *hostfiles, struct task_spec *spec, const struct client_config *client)
{
    g_autofree char *secret = secret_make();
    task_spec_add_variable(spec, "BERTH_TOKEN", secret);
    task_spec_add_variable(spec, "BERTH_SERVER", client->servers);
    if (client->ca_cert)
        give_authority(hostfiles, spec, client->ca_cert);
    unsigned char hash[SECRET_HASH_SIZE];
    char hex[2 * sizeof hash + 1];
    secret_hash((struct bytes){secret, strlen(secret)}, hash);
    return g_strdup(sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}
