#include "driver/stop_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Path path;
    bool is_empty; /* but for the line break that `echo > stop` leaves */
    struct timespec changed;
} Finding;

static Status look(const char *folder, Finding *found)
{
    struct stat info;
    *found = (Finding){0};
    TRY(path_format(found->path, "%s/stop", folder));
    if (*folder && stat(found->path, &info) == 0) {
        found->changed = info.st_mtim;
        found->is_empty =
            S_ISREG(info.st_mode) &&
            (info.st_size == 0 || (info.st_size == 1 && path_starts_with(found->path, "\n")));
    }
    return OK;
}

Status stop_file_note(const char *folder, StopFile *file)
{
    Finding found;
    TRY(look(folder, &found));
    file->changed = found.changed;
    return OK;
}

Status stop_file_asks(const char *folder, const StopFile *file, bool *asks)
{
    Finding found;
    TRY(look(folder, &found));
    bool has_changed = found.changed.tv_sec != file->changed.tv_sec ||
                       found.changed.tv_nsec != file->changed.tv_nsec;
    *asks = found.is_empty || (has_changed && found.changed.tv_sec != 0);
    return OK;
}

Status stop_file_withdraw(const char *folder)
{
    Finding found;
    TRY(look(folder, &found));
    return !found.is_empty || unlink(found.path) == 0 || errno == ENOENT
               ? OK
               : path_failure(found.path, "remove");
}
