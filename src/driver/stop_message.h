/* What a run says when it stops early. */
#pragma once

#include "driver/stop_control.h"
#include "driver/workload.h"

/* A Status of EXIT_STOPPED that ends with the command that goes on. The command repeats the options
 * of this launch; the run's own come from its folder. */
Status stop_message_status(const World *world, const char *command, const Options *options,
                           const char *folder, StopReason reason, Position position);
