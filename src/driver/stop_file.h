/* DIR/stop, by which a user asks a run to stop. An empty one is a request, and is removed. Anything
 * else of that name is the user's own: it asks only if it appears or changes during the launch, and
 * it stays. For rank 0. */
#pragma once

#include "io/path.h"

#include <time.h>

/* Zeroed if there was nothing of that name. */
typedef struct {
    struct timespec changed; /* as the launch began */
} StopFile;

Status stop_file_note(const char *folder, StopFile *file);
Status stop_file_asks(const char *folder, const StopFile *file, bool *asks);

/* Once the run has ended. */
Status stop_file_withdraw(const char *folder);
