#include "run/folder.h"

#include "io/replace.h"
#include "io/trace.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char RUN_FILE_OPENING[] = "# Written by slabwise";

Status folder_snapshot_path(const char *folder, int64_t number, Path path)
{
    return path_format(path, "%s/snapshot_%04" PRId64 ".hdf5", folder, number);
}

static bool is_or_drafts(const char *name, const char *finished)
{
    size_t length = strlen(finished);
    return strncmp(name, finished, length) == 0 &&
           (!name[length] || strcmp(name + length, DRAFT_SUFFIX) == 0);
}

static bool is_output_name(const char *name)
{
    static const char SNAPSHOT[] = "snapshot_";
    if (strncmp(name, SNAPSHOT, strlen(SNAPSHOT)) == 0) {
        name += strlen(SNAPSHOT);
        size_t digits = strspn(name, "0123456789");
        return digits >= 4 && is_or_drafts(name + digits, ".hdf5");
    }
    return is_or_drafts(name, RUN_FILE_NAME) || is_or_drafts(name, SUMMARY_NAME) ||
           is_or_drafts(name, DIAGNOSTICS_NAME);
}

typedef struct {
    const RunSettings *settings;
    const char *input;
} Request;

static Status for_each_output(const Request *request,
                              Status (*visit)(const Request *request, const char *path))
{
    const char *folder = request->settings->dir;
    DIR *listing = opendir(folder);
    if (!listing) {
        return errno == ENOENT    ? OK
               : errno == ENOTDIR ? bad_input("--dir %s: is not a folder", folder)
                                  : path_failure(folder, "read the folder");
    }
    Status status = OK;
    for (const struct dirent *entry; !status && (entry = readdir(listing));) {
        if (is_output_name(entry->d_name)) {
            Path path;
            status = path_format(path, "%s/%s", folder, entry->d_name);
            status = status ? status : visit(request, path);
        }
    }
    closedir(listing);
    return status;
}

static Status check_output(const Request *request, const char *path)
{
    const char *folder = request->settings->dir;
    Path run_file;
    TRY(path_format(run_file, "%s/" RUN_FILE_NAME, folder));
    if (!path_starts_with(run_file, RUN_FILE_OPENING)) {
        return bad_input("%s is in the way, and is not from a run of slabwise; choose another "
                         "--dir",
                         path);
    }
    if (!request->settings->overwrite) {
        return bad_input("%s already holds a run; choose another --dir, or replace it with "
                         "--overwrite",
                         folder);
    }
    if (path_same_file(path, request->input)) {
        return bad_input("--overwrite would remove the input, %s; choose another --dir", path);
    }
    return OK;
}

/* The folders between may not exist yet; the nearest that does must take new files. */
static Status check_writable(const char *name)
{
    Path path;
    TRY(path_absolute(name, path));
    while (!path_exists(path)) {
        char *slash = strrchr(path, '/');
        slash[slash == path] = '\0';
    }
    struct stat info;
    if (!path_exists(name) && stat(path, &info) == 0 && !S_ISDIR(info.st_mode)) {
        return bad_input("%s: cannot be created: %s is not a folder", name, path);
    }
    return access(path, W_OK) == 0 ? OK : path_failure(name, "write");
}

static Status check_trace(const RunSettings *settings)
{
    const char *trace = settings->trace;
    const char *slash = strrchr(trace, '/');
    const char *name = slash ? slash + 1 : trace;
    size_t length = strlen(trace);
    bool leads_to_dir = strncmp(trace, settings->dir, length) == 0 &&
                        (!settings->dir[length] || settings->dir[length] == '/');
    if (!name[strspn(name, ".")] || leads_to_dir) {
        return bad_input("--trace %s: names a folder, not a file", trace);
    }
    if (is_output_name(name)) {
        return bad_input("--trace %s: that name is taken by the run's own output", trace);
    }
    if (path_exists(trace) && !trace_is_ours(trace)) {
        return bad_input("--trace %s: exists, and is not a trace; choose another name", trace);
    }
    if (path_exists(trace) && !settings->overwrite) {
        return bad_input("--trace %s: exists; replace it with --overwrite", trace);
    }
    return check_writable(trace);
}

static Status check_request(const Request *request)
{
    const RunSettings *settings = request->settings;
    if (*settings->dir) {
        TRY(for_each_output(request, check_output));
    }
    TRY(check_writable(*settings->dir ? settings->dir : "runs"));
    return *settings->trace ? check_trace(settings) : OK;
}

Status folder_check(World *world, const RunSettings *settings, const char *input)
{
    Request request = {settings, input};
    return world_agree(world, world->rank == 0 ? check_request(&request) : OK);
}

/* run.ini stays until the new one replaces it: it is what marks the folder as ours. */
static Status remove_output(const Request *request, const char *path)
{
    (void)request;
    if (strcmp(strrchr(path, '/') + 1, RUN_FILE_NAME) == 0 || unlink(path) == 0) {
        return OK;
    }
    return path_failure(path, "remove");
}

/* mkdir either creates the folder or fails, so jobs that start together get different ones. */
static Status make_next_free(const char *command, Path folder)
{
    TRY(path_make_folders("runs"));
    for (int number = 1;; number++) {
        TRY(path_format(folder, "runs/%s-%03d", command, number));
        if (mkdir(folder, 0777) == 0) {
            return OK;
        }
        if (errno != EEXIST) {
            return path_failure(folder, "create the folder");
        }
    }
}

static Status write_run_file(const void *options, FILE *out)
{
    fprintf(out, "%s %s: every option as used.\n", RUN_FILE_OPENING, SLABWISE_VERSION);
    fputs("# Give this file to the same command to repeat the run.\n", out);
    return options_write(options, out);
}

static Status claim(const char *command, RunSettings *settings, const Options *options)
{
    Path path;
    if (*settings->trace) {
        TRY(path_beside(settings->trace, ".", path));
        TRY(path_make_folders(path));
    }
    if (*settings->dir) {
        Request request = {settings, ""};
        TRY(for_each_output(&request, settings->overwrite ? remove_output : check_output));
        TRY(path_make_folders(settings->dir));
    } else {
        TRY(make_next_free(command, settings->dir));
    }
    TRY(path_format(path, "%s/" RUN_FILE_NAME, settings->dir));
    return replace_text(path, write_run_file, options);
}

Status folder_claim(World *world, const char *command, RunSettings *settings,
                    const Options *options)
{
    TRY(world_agree(world, world->rank == 0 ? claim(command, settings, options) : OK));
    return world_broadcast(world, settings->dir, sizeof settings->dir, 0);
}
