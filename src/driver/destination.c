#include "driver/destination.h"

#include "driver/folder.h"
#include "io/receipts.h"
#include "io/replace.h"
#include "io/trace.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Status destination_find_standing(World *world, const RunSettings *settings, const Resume *resume,
                                 const char *output, Standing *standing)
{
    Path receipts;
    *standing = (Standing){0};
    if (resume->has_run_file) {
        TRY(folder_receipts_path(settings->dir, receipts));
        return receipts_find(world, receipts, output, &standing->is_own);
    }
    int64_t gives_up = settings->overwrite && !settings->dry_run && path_is_readable_file(output);
    TRY(world_reduce(world, &gives_up, 1, REDUCE_MIN));
    standing->is_given_up = gives_up;
    return gives_up ? file_checksum(world, output, 0, &standing->checksum) : OK;
}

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

static Status check_is_file(const char *option, const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode)
               ? bad_input("--%s %s: exists, and is not a file%s", option, path,
                           S_ISDIR(info.st_mode) ? "" : " but a pipe or a device")
               : OK;
}

static Status check_may_replace(const RunSettings *settings, const Resume *resume,
                                const char *option, const char *path, bool is_own)
{
    if (!path_exists(path) || settings->overwrite) {
        return OK;
    }
    if (!settings->resume) {
        return bad_input("--%s %s: exists; replace it with --overwrite", option, path);
    }
    if (is_own && !relocation_shares(&resume->relocation, path)) {
        return OK;
    }
    return bad_input("--%s %s: exists, and %s give --%s another name", option, path,
                     is_own ? "belongs to the run that this one was copied from;"
                            : "is not a file that this run wrote; move it away, or",
                     option);
}

static Status check_trace(const RunSettings *settings, const Resume *resume)
{
    const char *trace = settings->trace;
    TRY(check_name(settings, "trace", trace));
    TRY(check_is_file("trace", trace));
    if (path_exists(trace) && !trace_is_ours(trace)) {
        return bad_input("--trace %s: exists, and is not a trace; choose another name", trace);
    }
    Path receipts;
    FileChecksum checksum = {0};
    TRY(folder_receipts_path(settings->dir, receipts));
    TRY(path_exists(trace) && resume->has_run_file ? file_checksum_alone(trace, &checksum) : OK);
    TRY(check_may_replace(settings, resume, "trace", trace,
                          receipts_hold(receipts, trace, checksum)));
    return destination_check_writable(trace);
}

/* The output of a run that has been taken elsewhere must not bring its old folder back. */
static Status check_folder_is_left(const Resume *resume, const char *output)
{
    Path folder;
    TRY(path_beside(output, ".", folder));
    bool has_left = resume->relocation.has_moved || (resume->checkpoint && !resume->has_run_file);
    return has_left && !path_exists(folder)
               ? bad_input("--output %s: its folder is not there, and the run has moved; create "
                           "that folder, or give another --output",
                           output)
               : OK;
}

static Status check_output(const RunSettings *settings, const Resume *resume, Files files,
                           Standing standing)
{
    const char *output = files.output;
    TRY(check_name(settings, "output", output));
    if (strcmp(output, settings->trace) == 0) {
        return bad_input("--output %s: is also the --trace", output);
    }
    if (files_has_input(files, output)) {
        return bad_input("--output %s: is an input; choose another file", output);
    }
    TRY(check_is_file("output", output));
    TRY(check_may_replace(settings, resume, "output", output, standing.is_own));
    TRY(check_folder_is_left(resume, output));
    Path draft;
    TRY(replace_draft_path(output, draft));
    TRY(destination_check_writable(output));
    return path_exists(output) ? destination_check_writable(draft) : OK;
}

Status destinations_check(const RunSettings *settings, const Resume *resume, Files files,
                          Standing output)
{
    TRY(*files.output ? check_output(settings, resume, files, output) : OK);
    return *settings->trace ? check_trace(settings, resume) : OK;
}

static Status prepare_one(const RunSettings *settings, const char *file)
{
    Path folder;
    TRY(path_beside(file, ".", folder));
    TRY(path_make_folders(folder));
    return settings->resume || settings->overwrite ? replace_remove_drafts(file) : OK;
}

/* So that a resumed launch may replace them, too. */
static Status give_up(const RunSettings *settings, const char *receipts, const char *path,
                      Standing output)
{
    TRY(output.is_given_up ? receipts_add(receipts, path, output.checksum) : OK);
    if (!settings->overwrite || !path_exists(settings->trace)) {
        return OK;
    }
    FileChecksum checksum;
    TRY(file_checksum_alone(settings->trace, &checksum));
    return receipts_add(receipts, settings->trace, checksum);
}

/* In the run's folder, or beside the output if that is on another file system. */
static Status set_output_aside(Log *log, const char *folder, const char *output)
{
    Path aside;
    TRY(folder_aside_path(folder, path_name(output), aside));
    bool moved = rename(output, aside) == 0;
    if (!moved && errno == EXDEV) {
        Path beside;
        TRY(path_beside(output, ".", beside));
        TRY(folder_aside_path(beside, path_name(output), aside));
        moved = rename(output, aside) == 0;
    }
    if (!moved) {
        return path_failure(output, "be set aside");
    }
    log_warning(log, "moved the earlier %s to %s", output, aside);
    return OK;
}

Status destinations_prepare(Log *log, const RunSettings *settings, const Resume *resume,
                            Files files, Standing output)
{
    Path receipts;
    TRY(*settings->trace ? prepare_one(settings, settings->trace) : OK);
    TRY(*files.output ? prepare_one(settings, files.output) : OK);
    TRY(folder_receipts_path(settings->dir, receipts));
    if (!resume->has_run_file && unlink(receipts) != 0 && errno != ENOENT) {
        return path_failure(receipts, "remove");
    }
    TRY(give_up(settings, receipts, files.output, output));
    return output.is_own && !resume->checkpoint ? set_output_aside(log, settings->dir, files.output)
                                                : OK;
}
