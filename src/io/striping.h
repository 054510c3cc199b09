/* Spreads a large file over the storage targets of a Lustre file system.
 *
 * Lustre fixes a file's layout when it is created, and many sites' default is one target, for which
 * all ranks would then queue. */
#pragma once

#include "base/status.h"

/* Creates or empties a file, and gives it its full size. */
typedef Status LayOut(const char *path, const void *context);

/* Lays out a file that so many ranks will write. If it is large and Lustre has put it on one
 * target, it is laid out again on several. Any other layout is a site's or a user's choice, and
 * stays. */
Status striping_lay_out(const char *path, int writers, LayOut *lay_out, const void *context);
