/* Receipts: the list of files outside its folder that a run may replace. It has the checksum,
 * size and name of each file that the run wrote, or that --overwrite let it replace. A file is
 * listed before it gets its name, so that no kill leaves one of the run's own without a receipt. */
#pragma once

#include "io/path.h"

#include "io/file_checksum.h"

/* Each is for one rank. `path` is the name that the file with this checksum has, or will have. */
Status receipts_add(const char *list, const char *path, FileChecksum checksum);
bool receipts_hold(const char *list, const char *path, FileChecksum checksum);

/* Collective. Whether the list holds the file that is at `path` now. */
Status receipts_find(World *world, const char *list, const char *path, bool *is_listed);
