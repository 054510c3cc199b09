#include "cli/bench/children/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>

enum { OPEN_FOLDERS = 8 };

Status scratch_make(const char *parent, const char *purpose, Path folder)
{
    Status status = path_format(folder, "%s/slabwise-%s-XXXXXX", parent, purpose);
    if (!status && !mkdtemp(folder)) {
        status = path_failure(parent, "hold a temporary folder");
    }
    if (status) {
        folder[0] = '\0';
    }
    return status;
}

/* A daemon that is ending may remove its own files meanwhile. */
static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path) != 0 && errno != ENOENT;
}

Status scratch_remove(const char *folder)
{
    return nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0
               ? OK
               : path_failure(folder, "be removed");
}
