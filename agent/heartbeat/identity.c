#include "agent/heartbeat/identity.h"

#define GROUP "agent"

enum { FORMAT = 1 };

static bool save(const struct identity *identity, struct error *error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_set_integer(file, GROUP, "format", FORMAT);
    g_key_file_set_string(file, GROUP, "session", identity->session);
    if (identity->cluster)
        g_key_file_set_string(file, GROUP, "cluster", identity->cluster);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(identity->path, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, &failure) ||
           error_set(error, ERROR_SYSTEM, "cannot save the node's identity: %s", failure->message);
}

bool identity_load(struct identity *identity, const char *data_dir, struct error *error)
{
    *identity = (struct identity){.path = g_build_filename(data_dir, "identity", NULL)};
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) failure = NULL;
    if (!g_key_file_load_from_file(file, identity->path, G_KEY_FILE_NONE, &failure)) {
        if (!g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", identity->path, failure->message);
        identity->session = g_uuid_string_random();
        return save(identity, error);
    }
    if (g_key_file_get_integer(file, GROUP, "format", NULL) > FORMAT)
        return error_set(error, ERROR_CONFLICT,
                         "a newer release wrote %s: run that release, or give another --data-dir", data_dir);
    identity->session = g_key_file_get_string(file, GROUP, "session", NULL);
    identity->cluster = g_key_file_get_string(file, GROUP, "cluster", NULL);
    return identity->session ||
           error_set(error, ERROR_SYSTEM, "%s is damaged: delete it, and the node registers anew", identity->path);
}

bool identity_join(struct identity *identity, const char *cluster, struct error *error)
{
    g_free(identity->cluster);
    identity->cluster = g_strdup(cluster);
    return save(identity, error);
}

void identity_clear(struct identity *identity)
{
    g_free(identity->path);
    g_free(identity->session);
    g_free(identity->cluster);
    *identity = (struct identity){0};
}
