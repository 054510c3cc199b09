#include "driver/folder.h"

#include "base/sizes.h"
#include "io/checkpoint/seal.h"
#include "io/replace.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

Status folder_snapshot_path(const char *folder, int64_t number, Path path)
{
    return path_format(path, "%s/snapshot_%04" PRId64 ".hdf5", folder, number);
}

Status folder_power_path(const char *folder, int64_t number, Path path)
{
    return path_format(path, "%s/power_%04" PRId64 ".csv", folder, number);
}

Status folder_receipts_path(const char *folder, Path path)
{
    return path_format(path, "%s/.slabwise.outputs", folder);
}

Status folder_remove_checkpoint(const char *folder)
{
    Path path;
    TRY(path_format(path, "%s/" CHECKPOINT_NAME, folder));
    return remove(path) == 0 || errno == ENOENT ? OK : path_failure(path, "remove");
}

bool folder_is_ours(const char *folder)
{
    Path path;
    Status status = path_format(path, "%s/" RUN_FILE_NAME, folder);
    bool ours = !status && path_starts_with(path, RUN_FILE_OPENING);
    status_free(status);
    return ours;
}

/* What follows `start` in `text`; NULL if it does not start so. */
static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static FileKind kind_if_named(const char *name, const char *finished, FileKind kind)
{
    const char *rest = after(name, finished);
    return !rest                       ? FILE_FOREIGN
           : !*rest                    ? kind
           : replace_marks_draft(rest) ? FILE_DRAFT
                                       : FILE_FOREIGN;
}

FolderFile folder_classify(const char *name)
{
    static const char *const NAMES[] = {
        [FILE_RUN_FILE] = RUN_FILE_NAME,
        [FILE_SUMMARY] = SUMMARY_NAME,
        [FILE_DIAGNOSTICS] = DIAGNOSTICS_NAME,
        [FILE_CHECKPOINT] = CHECKPOINT_NAME,
        [FILE_PREVIOUS_CHECKPOINT] = PREVIOUS_CHECKPOINT_NAME,
    };
    FolderFile file = {.kind = FILE_FOREIGN};
    const char *of_power = after(name, "power_");
    const char *number = of_power ? of_power : after(name, "snapshot_");
    size_t digits = number ? strspn(number, "0123456789") : 0;
    if (digits >= 4) {
        file.kind = kind_if_named(number + digits, of_power ? ".csv" : ".hdf5", FILE_SNAPSHOT);
        file.number = strtoll(number, NULL, 10);
    }
    for (int kind = FILE_RUN_FILE; kind < COUNT_OF(NAMES) && file.kind == FILE_FOREIGN; kind++) {
        file.kind = kind_if_named(name, NAMES[kind], (FileKind)kind);
    }
    return file;
}

/* HDF5 keeps the names of the first groups near the start. */
static bool is_snapshot(const char *path)
{
    static const char GROUP[] = "Slabwise";
    unsigned char head[4096];
    size_t bytes = sizeof head;
    Status status = path_read_head(path, head, &bytes);
    bool found = !status && memmem(head, bytes, GROUP, sizeof GROUP);
    status_free(status);
    return found;
}

bool folder_file_is_ours(FolderFile file)
{
    switch (file.kind) {
    case FILE_SUMMARY:
        return path_starts_with(file.path, "{\n  \"version\": ");
    case FILE_DIAGNOSTICS:
        return path_starts_with(file.path, "step,time,kinetic,") ||
               path_starts_with(file.path, "iteration,residual\n");
    case FILE_CHECKPOINT:
    case FILE_PREVIOUS_CHECKPOINT:
        return path_starts_with(file.path, SEAL_OPENING);
    case FILE_SNAPSHOT:
        return path_starts_with(file.path, "k,power,modes") || is_snapshot(file.path);
    default:
        return file.kind != FILE_FOREIGN;
    }
}

Status folder_visit(const char *folder, Status (*visit)(void *context, FolderFile file),
                    void *context)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        return errno == ENOENT    ? OK
               : errno == ENOTDIR ? bad_input("--dir %s: is not a folder", folder)
                                  : path_failure(folder, "read the folder");
    }
    Status status = OK;
    for (const struct dirent *entry; !status && (entry = readdir(listing));) {
        FolderFile file = folder_classify(entry->d_name);
        if (file.kind != FILE_FOREIGN) {
            Path path;
            file.path = path;
            status = path_format(path, "%s/%s", folder, entry->d_name);
            status = status ? status : visit(context, file);
        }
    }
    closedir(listing);
    return status;
}

Status folder_aside_path(const char *folder, const char *name, Path path)
{
    TRY(path_format(path, "%s/" SET_ASIDE_NAME, folder));
    TRY(path_make_folders(path));
    TRY(path_format(path, "%s/" SET_ASIDE_NAME "/%s", folder, name));
    for (int copy = 1; path_exists(path); copy++) {
        TRY(path_format(path, "%s/" SET_ASIDE_NAME "/%s.%d", folder, name, copy));
    }
    return OK;
}

Status folder_set_aside(const char *folder, const char *name)
{
    Path from;
    Path to;
    TRY(path_format(from, "%s/%s", folder, name));
    TRY(folder_aside_path(folder, name, to));
    return rename(from, to) == 0 ? OK : path_failure(from, "be set aside");
}
