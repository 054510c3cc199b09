/* Which method an isolated system gets. */
#pragma once

#include "driver/nbody/settings.h"

/* Up to here `--gravity auto` is direct. It is where the two take equally long on an H100, and is
 * the same on every device, so that a run file means one method everywhere. */
enum { MOST_DIRECT_BODIES = 1 << 16 };

#define TREE_ACCURACY 1e-3 /* by default */

/* Replaces `auto`, and for the tree settles the accuracy and the precision. */
Status tree_resolve(Log *log, NbodySettings *settings, int64_t bodies);
