/* Stop control: between steps the ranks agree whether to write a checkpoint, and whether to
 * stop. Within a long step they may agree to give it up. A lap is one call of the workload's
 * `step`, with its output. */
#pragma once

#include "driver/settings.h"
#include "driver/stop_file.h"
#include "driver/workload.h"

typedef enum {
    GO_ON,
    STOP_WALL_LIMIT,
    STOP_JOB_LIMIT,
    STOP_FILE,
    STOP_SIGUSR1,
    STOP_SIGINT,
    STOP_SIGTERM,
    STOP_REASONS
} StopReason;

/* As in summary.json. */
extern const char *const STOP_NAMES[STOP_REASONS];

/* For people. */
const char *stop_describe(StopReason reason);

struct StopControl {
    World *world;
    const RunSettings *settings;
    Writer *writer;
    double job_limit; /* as from job_find_limit */
    StopFile stop_file;
    double checkpoint_bytes;
    double least_write; /* seconds for a file of any size */

    bool has_begun;     /* a step, in this launch */
    double first_lap;   /* a guess, until one is timed */
    double slowest_lap; /* one call's steps, and their output */
    double last_step;
    double last_checkpoint; /* these two are on host_seconds() */
    double next_look;       /* for the stop file */
    int64_t next_decision;  /* a step */
    int64_t stride;
    int64_t jobs; /* of the writer, at the last decision */

    double lap_start; /* these two are on host_seconds() as well */
    double last_call; /* of stop_control_within_lap, or else the lap's start */
    StopReason interruption;
};

typedef struct {
    StopReason stop;
    bool checkpoint;
    bool times_disk; /* only a guess of the disk's speed says to stop: finish a write, and ask again
                      */
    int64_t stride;  /* the most steps that the next lap may take */
} StopDecision;

/* From now on the signals that ask for a stop are caught. */
Status stop_control_catch_signals(void);

/* Keeps `job_limit`, `stop_file`, `checkpoint_bytes`, `least_write` and `first_lap`, which the
 * caller sets. */
void stop_control_start(StopControl *stop_control, World *world, const RunSettings *settings,
                        Writer *writer);

void stop_control_add_lap(StopControl *stop_control, double seconds, int64_t steps);

/* Collective, before each lap. `step` steps are done. It also returns a failure of the writer. */
Status stop_control_decide(StopControl *stop_control, int64_t step, StopDecision *verdict);

/* Collective, and cheap. A step that may take any time calls it as it goes, and undoes itself once
 * the stop control is interrupted. A lap's first second is never interrupted. */
Status stop_control_within_lap(StopControl *stop_control);

static inline bool stop_control_has_interrupted(const StopControl *stop_control)
{
    return stop_control->interruption != GO_ON;
}
