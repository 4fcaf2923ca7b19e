#include "agent/attempts/hostfiles.h"

#include "agent/attempts/variables.h"
#include "agent/machine/directory.h"
#include "base/json/read.h"
#include "base/text.h"
#include "protocol/gang_hosts.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A further file is named by its attempt, a mark that no id has, and one of these. */
static const char *const KIND_NAMES[HOSTFILE_KINDS] = {"openmpi-hosts", "mpich-hosts", "ca.pem", "berth"};
#define KIND_MARK "+"

struct gang_hosts {
    GString *hosts;   /* with commas */
    char *first_path; /* the file to link to, once there is one */
};

struct hostfiles {
    char *folder;
    GHashTable *gangs; /* by the job's id */
};

static void free_gang(void *pointer)
{
    struct gang_hosts *gang = pointer;
    g_string_free(gang->hosts, TRUE);
    g_free(gang->first_path);
    g_free(gang);
}

/* Only root has tasks under other accounts, and only root can make a folder in /run, so nobody can take its name. */
static char *choose_folder(const char *data_dir, bool is_shared)
{
    if (!is_shared || directory_is_reachable(data_dir))
        return g_build_filename(data_dir, "hosts", NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, data_dir, -1);
    return g_strdup_printf("/run/berth-hosts-%.16s", digest);
}

struct hostfiles *hostfiles_new(const char *data_dir, bool is_shared)
{
    struct hostfiles *hostfiles = g_new(struct hostfiles, 1);
    *hostfiles = (struct hostfiles){choose_folder(data_dir, is_shared),
                                    g_hash_table_new_full(text_hash, g_str_equal, g_free, free_gang)};
    return hostfiles;
}

void hostfiles_free(struct hostfiles *hostfiles)
{
    if (!hostfiles)
        return;
    rmdir(hostfiles->folder);
    g_free(hostfiles->folder);
    g_hash_table_unref(hostfiles->gangs);
    g_free(hostfiles);
}

void hostfiles_take_gangs(struct hostfiles *hostfiles, const cJSON *gangs)
{
    g_hash_table_remove_all(hostfiles->gangs);
    JSON_EACH(addresses, cJSON_IsObject(gangs) ? gangs : NULL) {
        struct gang_hosts *gang = g_new0(struct gang_hosts, 1);
        gang->hosts = g_string_new(NULL);
        JSON_EACH(address, addresses)
            if (cJSON_IsString(address))
                g_string_append_printf(gang->hosts, "%s%s", gang->hosts->len ? "," : "", address->valuestring);
        g_hash_table_insert(hostfiles->gangs, g_strdup(addresses->string), gang);
    }
}

static bool write_file(const char *folder, const char *path, const char *lines, mode_t mode, struct error *error)
{
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || chmod(folder, 0711) != 0)
        return error_system(error, "cannot make %s on the node for the gang's host file", folder);
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(path, lines, -1, G_FILE_SET_CONTENTS_NONE, 0600, &failure))
        return error_set(error, ERROR_SYSTEM, "cannot save the gang's host file on the node: %s", failure->message);
    return chmod(path, mode) == 0 || error_system(error, "cannot give the task its gang's host file");
}

static bool place_file(const char *folder, const char *path, struct gang_hosts *gang, struct error *error)
{
    /* An agent that was killed may have left one, which other members may share. */
    unlink(path);
    if (gang->first_path && link(gang->first_path, path) == 0)
        return true;
    g_autofree char *lines = g_strdelimit(g_strconcat(gang->hosts->str, "\n", NULL), ",", '\n');
    if (!write_file(folder, path, lines, 0444, error))
        return false;
    g_free(gang->first_path);
    gang->first_path = g_strdup(path);
    return true;
}

void hostfiles_provide(struct hostfiles *hostfiles, struct task_spec *spec)
{
    struct gang_hosts *gang = spec->job ? g_hash_table_lookup(hostfiles->gangs, spec->job) : NULL;
    if (!gang || spec->refusal)
        return;
    g_autofree char *path = g_build_filename(hostfiles->folder, spec->attempt, NULL);
    struct error error;
    if (!place_file(hostfiles->folder, path, gang, &error)) {
        spec->refusal = g_strdup(error.message);
        return;
    }
    task_spec_add_variable(spec, GANG_HOSTFILE_VARIABLE, spec->image ? GANG_HOSTFILE_IN_IMAGE : path);
    spec->hostfile = spec->image ? g_steal_pointer(&path) : NULL;
    if (gang_hosts_fit_variable(gang->hosts->len))
        task_spec_add_variable(spec, GANG_HOSTS_VARIABLE, gang->hosts->str);
}

GStrv hostfiles_addresses(const struct hostfiles *hostfiles, const struct task_spec *spec)
{
    const struct gang_hosts *gang = spec->job ? g_hash_table_lookup(hostfiles->gangs, spec->job) : NULL;
    return gang ? g_strsplit(gang->hosts->str, ",", -1) : NULL;
}

static char *path_of_kind(const struct hostfiles *hostfiles, const char *attempt, enum hostfile_kind kind)
{
    return g_strconcat(hostfiles->folder, "/", attempt, KIND_MARK, KIND_NAMES[kind], NULL);
}

void hostfiles_give(struct hostfiles *hostfiles, struct task_spec *spec, enum hostfile_kind kind, const char *text,
                    const char *const *variables)
{
    if (spec->refusal)
        return;
    g_autofree char *path = path_of_kind(hostfiles, spec->attempt, kind);
    g_autofree char *in_image = g_strconcat("/berth/", KIND_NAMES[kind], NULL);
    struct error error;
    g_autofree char *first = g_build_filename(hostfiles->folder, spec->attempt, NULL);
    unlink(path);
    /* hostfiles_remove() looks further only for an attempt that has a first file. */
    if ((access(first, F_OK) != 0 && !write_file(hostfiles->folder, first, "", 0444, &error)) ||
        !write_file(hostfiles->folder, path, text, kind == HOSTFILE_PROGRAM ? 0555 : 0444, &error)) {
        spec->refusal = g_strdup(error.message);
        return;
    }
    if (spec->image)
        g_ptr_array_add(spec->node_mounts, g_strconcat(path, ":", in_image, ":ro", NULL));
    for (; *variables; variables++)
        variables_give(spec, *variables, spec->image ? in_image : path);
}

void hostfiles_remove(struct hostfiles *hostfiles, const char *attempt)
{
    g_autofree char *path = g_build_filename(hostfiles->folder, attempt, NULL);
    if (unlink(path) != 0)
        return;
    for (enum hostfile_kind kind = 0; kind < HOSTFILE_KINDS; kind++) {
        g_autofree char *further = path_of_kind(hostfiles, attempt, kind);
        unlink(further);
    }
}

void hostfiles_sweep(struct hostfiles *hostfiles, GHashTable *kept)
{
    g_autoptr(GDir) folder = g_dir_open(hostfiles->folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *attempt = g_strndup(name, strcspn(name, KIND_MARK));
        if (!g_hash_table_contains(kept, attempt))
            hostfiles_remove(hostfiles, name);
    }
}
