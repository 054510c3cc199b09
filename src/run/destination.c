#include "run/destination.h"

#include "io/replace.h"
#include "io/trace.h"
#include "run/folder.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Status destination_check_writable(const char *name)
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

static Status check_name(const RunSettings *settings, const char *option, const char *path)
{
    const char *name = path_name(path);
    size_t length = strlen(path);
    bool leads_to_dir = strncmp(path, settings->dir, length) == 0 &&
                        (!settings->dir[length] || settings->dir[length] == '/');
    if (!name[strspn(name, ".")] || leads_to_dir) {
        return bad_input("--%s %s: names a folder, not a file", option, path);
    }
    if (folder_classify(name).kind != FILE_FOREIGN) {
        return bad_input("--%s %s: that name is taken by the run's own output", option, path);
    }
    return OK;
}

static Status check_trace(const RunSettings *settings)
{
    const char *trace = settings->trace;
    TRY(check_name(settings, "trace", trace));
    if (path_exists(trace) && !trace_is_ours(trace)) {
        return bad_input("--trace %s: exists, and is not a trace; choose another name", trace);
    }
    if (path_exists(trace) && !settings->overwrite && !settings->resume) {
        return bad_input("--trace %s: exists; replace it with --overwrite", trace);
    }
    return destination_check_writable(trace);
}

/* A run that goes on with the same output has had leave to write it. */
static Status check_output(const RunSettings *settings, const Resume *resume, Files files)
{
    const char *output = files.output;
    TRY(check_name(settings, "output", output));
    if (strcmp(output, settings->trace) == 0) {
        return bad_input("--output %s: is also the --trace", output);
    }
    if (files_has_input(files, output)) {
        return bad_input("--output %s: is an input; choose another file", output);
    }
    struct stat info;
    bool exists = stat(output, &info) == 0;
    if (exists && !S_ISREG(info.st_mode)) {
        return bad_input("--output %s: exists, and is not a file", output);
    }
    if (exists && !settings->overwrite && !(resume->has_run_file && !resume->replanned)) {
        return bad_input("--output %s: exists; %s", output,
                         settings->resume ? "remove it, or choose another name"
                                          : "replace it with --overwrite");
    }
    Path draft;
    TRY(replace_draft_path(output, draft));
    TRY(destination_check_writable(output));
    return exists ? destination_check_writable(draft) : OK;
}

Status destinations_check(const RunSettings *settings, const Resume *resume, Files files)
{
    TRY(*files.output ? check_output(settings, resume, files) : OK);
    return *settings->trace ? check_trace(settings) : OK;
}

static Status make_folder_of(const char *file)
{
    Path folder;
    TRY(path_beside(file, ".", folder));
    return path_make_folders(folder);
}

Status destinations_prepare(const RunSettings *settings, Files files)
{
    TRY(*settings->trace ? make_folder_of(settings->trace) : OK);
    if (!*files.output) {
        return OK;
    }
    TRY(make_folder_of(files.output));
    return settings->resume || settings->overwrite ? replace_remove_drafts(files.output) : OK;
}
