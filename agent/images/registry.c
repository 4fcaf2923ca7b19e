#include "agent/images/registry.h"

#include "agent/images/tool.h"
#include "base/json/parse.h"
#include "base/log.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where skopeo leaves the layers for umoci, within the image's folder, and the tag that they get there. */
#define LAYOUT "layout"
#define LAYOUT_IMAGE LAYOUT ":image"

enum {
    TRIES_MAX = 4,
    FIRST_PAUSE_MS = 1000,
    HURRIED_PATIENCE_MS = 10000,
    RESOLVE_PATIENCE_MS = 30000,
    PULL_PATIENCE_MS = 120000,
};

/* The parser's message could quote a password, so it is not passed on. */
static bool check_auth_file(const char *path, struct error *error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    size_t length;
    if (!g_file_get_contents(path, &text, &length, &failure))
        return error_invalid(error, "registry-auth", "%s", failure->message);
    g_autoptr(cJSON) json = json_parse(text, length, error);
    if (!cJSON_IsObject(json))
        return error_invalid(error, "registry-auth", "%s is not JSON: make it with `skopeo login --authfile %s HOST`",
                             path, path);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_mode & S_IROTH)
        log_warn("other accounts can read the registries' passwords in %s: give it the mode 0600", path);
    return true;
}

bool registry_access_init(struct registry_access *access, const char *auth_path, const char *const *insecure,
                          struct error *error)
{
    *access = (struct registry_access){auth_path ? g_canonicalize_filename(auth_path, NULL) : NULL,
                                       insecure ? g_strdupv((char **)insecure) : g_new0(char *, 1)};
    for (char **host = access->insecure; *host; host++)
        if (!image_is_registry(*host))
            return error_invalid(error, "insecure-registry", "\"%s\" is not HOST or HOST:PORT", *host);
    return !auth_path || check_auth_file(access->auth_path, error);
}

void registry_access_clear(struct registry_access *access)
{
    g_free(access->auth_path);
    g_strfreev(access->insecure);
}

const char *registry_find_missing_tool(void)
{
    static const char *const tools[] = {"skopeo", "umoci"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autofree char *path = g_find_program_in_path(tools[i]);
        if (!path)
            return tools[i];
    }
    return NULL;
}

/* skopeo tells its failures apart only in words. Those of the image's own name must not count. */
static enum error_kind classify(const char *message, const struct image_reference *reference)
{
    static const struct {
        const char *words;
        enum error_kind kind;
    } signs[] = {
        {"no space left on device", ERROR_TOO_LARGE},
        {"disk quota exceeded", ERROR_TOO_LARGE},
        {"manifest unknown", ERROR_NOT_FOUND},
        {"name unknown", ERROR_NOT_FOUND},
        {"not found", ERROR_NOT_FOUND},
        {"statuscode: 404", ERROR_NOT_FOUND},
        {"no image found", ERROR_NOT_FOUND},
        {"unauthorized:", ERROR_UNAUTHORIZED},
        {"denied:", ERROR_UNAUTHORIZED},
        {"authentication required", ERROR_UNAUTHORIZED},
        {"invalid username/password", ERROR_UNAUTHORIZED},
        {"statuscode: 401", ERROR_UNAUTHORIZED},
        {"statuscode: 403", ERROR_UNAUTHORIZED},
        {"403 (forbidden)", ERROR_UNAUTHORIZED},
        {"rejected by policy", ERROR_UNAUTHORIZED},
    };
    g_autofree char *repository = g_strndup(reference->full, reference->repository_length);
    g_autoptr(GString) text = g_string_new(message);
    g_string_replace(text, repository, "", 0);
    g_string_ascii_down(text);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(text->str, signs[i].words))
            return signs[i].kind;
    return ERROR_UNAVAILABLE;
}

/* `skopeo copy` has the flags of `skopeo inspect`, with "src-" before each. Without a file, it would use the passwords
 * of the agent's own account. */
static void add_access_flags(GStrvBuilder *arguments, const struct registry_request *request, const char *prefix)
{
    const struct registry_access *access = request->access;
    g_autofree char *host = g_strndup(request->reference.full, request->reference.host_length);
    g_autofree char *passwords = access->auth_path ? g_strdup_printf("--%sauthfile=%s", prefix, access->auth_path)
                                                   : g_strdup_printf("--%sno-creds", prefix);
    g_autofree char *no_tls = g_strdup_printf("--%stls-verify=false", prefix);
    g_strv_builder_add(arguments, passwords);
    if (g_strv_contains((const char *const *)access->insecure, host))
        g_strv_builder_add(arguments, no_tls);
}

static bool ask_registry(const struct registry_request *request, GStrvBuilder *arguments, struct tool_call call,
                         GString *output, struct error *error)
{
    g_auto(GStrv) words = g_strv_builder_end(arguments);
    call.arguments = (const char *const *)words;
    call.cancel_fd = request->cancel_fd;
    for (int tries = 1; !tool_run(call, output, error); tries++) {
        error->kind = classify(error->message, &request->reference);
        if (error->kind != ERROR_UNAVAILABLE || request->is_hurried || tries == TRIES_MAX ||
            poll(&(struct pollfd){request->cancel_fd, POLLIN}, 1, FIRST_PAUSE_MS << (tries - 1)) > 0)
            return false;
    }
    return true;
}

/* A digest is the hash of the manifest, or of the list of them if the image is for several platforms. */
bool registry_resolve(const struct registry_request *request, char digest[IMAGE_DIGEST_SIZE], struct error *error)
{
    g_autofree char *source = g_strconcat("docker://", request->reference.full, NULL);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "skopeo", "inspect", "--raw", source, NULL);
    add_access_flags(arguments, request, "");
    struct tool_call call = {.patience_ms = request->is_hurried ? HURRIED_PATIENCE_MS : RESOLVE_PATIENCE_MS};
    g_autoptr(GString) manifest = g_string_new(NULL);
    if (!ask_registry(request, arguments, call, manifest, error))
        return false;
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, manifest->str, (gssize)manifest->len);
    g_snprintf(digest, IMAGE_DIGEST_SIZE, "sha256:%s", hash);
    return true;
}

/* umoci reads no other compression than gzip, and a layout has no place for signatures. */
static bool download(const struct registry_request *request, const char *digest, const char *folder,
                     struct error *error)
{
    const struct image_reference *reference = &request->reference;
    g_autofree char *source =
        g_strdup_printf("docker://%.*s@%s", (int)reference->repository_length, reference->full, digest);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "skopeo", "copy", "--quiet", "--remove-signatures",
                            "--dest-compress-format=gzip", source, "oci:" LAYOUT_IMAGE, NULL);
    add_access_flags(arguments, request, "src-");
    return ask_registry(request, arguments, (struct tool_call){.directory = folder, .patience_ms = PULL_PATIENCE_MS},
                        NULL, error);
}

static bool save_config(const char *folder, const GString *config, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, IMAGE_CONFIG_NAME, NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, config->str, (gssize)config->len, G_FILE_SET_CONTENTS_NONE, 0600, &failure) ||
           error_set(error, ERROR_SYSTEM, "%s", failure->message);
}

static bool sync_folder(const char *folder, struct error *error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_synced = (fd >= 0 && syncfs(fd) == 0) || error_system(error, "cannot sync the node's disk");
    if (fd >= 0)
        close(fd);
    return is_synced;
}

static bool unpack(int cancel_fd, const char *folder, struct error *error)
{
    static const char *const inspect[] = {"skopeo", "inspect", "--config", "--raw", ("oci:" LAYOUT_IMAGE), NULL};
    static const char *const extract[] = {"umoci", "raw", "unpack", "--image", (LAYOUT_IMAGE), IMAGE_ROOT_NAME, NULL};
    static const char *const tidy[] = {"rm", "-rf", LAYOUT, NULL};
    g_autoptr(GString) config = g_string_new(NULL);
    return tool_run((struct tool_call){inspect, folder, cancel_fd}, config, error) &&
           save_config(folder, config, error) &&
           tool_run((struct tool_call){extract, folder, cancel_fd}, NULL, error) &&
           tool_run((struct tool_call){tidy, folder, cancel_fd}, NULL, error) && sync_folder(folder, error);
}

bool registry_pull(const struct registry_request *request, const char *digest, const char *folder, struct error *error)
{
    if (!download(request, digest, folder, error))
        return false;
    if (unpack(request->cancel_fd, folder, error))
        return true;
    error->kind = classify(error->message, &request->reference) == ERROR_TOO_LARGE ? ERROR_TOO_LARGE : ERROR_SYSTEM;
    return false;
}
