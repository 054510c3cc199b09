/* What a run says when it stops early. */
#pragma once

#include "run/vote.h"
#include "run/workload.h"

/* A Status of EXIT_STOPPED that ends with the command that goes on. The command repeats the options
 * of this launch; the run's own come from its folder. */
Status go_on_status(const World *world, const char *command, const Options *options,
                    const char *folder, StopReason reason, Position position);
