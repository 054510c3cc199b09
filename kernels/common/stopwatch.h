/* Times the work between two marks on a GPU's stream. Unlike events, these also serve in a graph
 * that is launched many times before the host looks. */
#pragma once

#include "device/device.h"

/* In pinned memory, where the host may read it at any time. */
typedef struct {
    int64_t nanoseconds; /* in all */
    const char *running; /* the name that it was started with, or NULL */
} StopwatchFace;

/* Both start zeroed. */
typedef struct {
    int64_t *count; /* on the device: the face's, less the clock's reading while it runs */
    StopwatchFace *face;
} Stopwatch;

Status stopwatch_start(Stream *stream, Stopwatch stopwatch, const char *name);
Status stopwatch_stop(Stream *stream, Stopwatch stopwatch);
