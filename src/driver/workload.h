/* What a workload provides. run.c does the rest, once for all of them:
 *
 *     create or load; then survey, and verify or count (a dry run), or start; write; then step and
 *     write until done or stopped, and save now and then; report.
 *
 * All calls but `needs`, `weigh`, `listen`, `position`, `convergence_status`, `files` and `destroy`
 * are collective.
 */
#pragma once

#include "driver/writer.h"
#include "io/checkpoint/checkpoint.h"
#include "io/json.h"
#include "runtime/needs.h"

/* The most steps that one call may take. */
enum { STRIDE_LIMIT = 64 };

typedef struct {
    int64_t step;
    int64_t steps;     /* the run is over when `step` reaches this */
    int64_t snapshots; /* written so far */
    bool saves_end;    /* for a later launch, which may go on past it */
    bool may_end_early;
    double share;          /* of the way, if it may */
    char remark[64];       /* for the progress line */
    char detail[160];      /* follows that, where there is room */
    bool slows_down;       /* later steps will take longer than those so far */
    double set_up_seconds; /* of `start`, but unlike a step; the rest forecasts the first one */
} Position;

/* Where output goes. */
typedef struct {
    const char *folder;
    Writer *writer;
    bool overwrites;
    bool replanned; /* see resume.h */
} OutputTarget;

/* What a workload's own choices may rest on. */
typedef struct {
    DeviceKind device;
    bool slow_double; /* on any rank; see Device */
    int ranks;        /* of the run, or of the plan */
    int threads; /* of this rank; under 1 in a plan for another machine, unless they are given */
} Machine;

typedef struct StopControl StopControl; /* see stop_control.h */

/* The files that the user named. One that there is not is empty; unused inputs are NULL. */
typedef struct {
    const char *inputs[5]; /* no run removes or replaces them */
    const char *output;
} Files;

static inline bool files_has_input(Files files, const char *path)
{
    bool found = false;
    for (int input = 0; input < COUNT_OF(files.inputs); input++) {
        found |= files.inputs[input] && path_same_file(path, files.inputs[input]);
    }
    return found;
}

typedef struct {
    const char *command;

    /* Opens the input and checks the settings, without allocating the problem. It writes its
     * choices into the settings, which outlive it. `destroy` follows even if this fails. */
    Status (*create)(World *world, Machine machine, void *settings, void **self);

    /* The same from a checkpoint, without the input. The checkpoint is open until `start` is over.
     * The run then checks that no option marked as fixed has changed. */
    Status (*load)(World *world, Machine machine, void *settings, Checkpoint *checkpoint,
                   void **self);
    void (*destroy)(void *self);

    Needs (*needs)(const void *self, int ranks);

    /* Reads what makes `needs` and `count` more exact, but is not worth a run's time. May be NULL.
     */
    Status (*survey)(void *self);

    /* Reads the whole input without keeping it. */
    Status (*verify)(void *self);

    /* In place of `verify`, on one process. It allocates nothing on a device. */
    Status (*count)(void *self, int ranks, StepCost *cost);

    /* After `verify`: adds members of its own to a dry run's plan. May be NULL. */
    Status (*describe)(void *self, json_t *facts);

    /* After `verify` or `count`, on any one process: as `count`, but only the work and its mean. If
     * it is NULL, `count` is called in its place, for any number of rank counts. */
    Status (*weigh)(void *self, int ranks, StepCost *cost);

    /* Puts the problem onto the device. Nothing has been written yet. */
    Status (*start)(void *self, Runtime *runtime);

    /* For a workload whose steps have no bound on their length; else NULL. It keeps the stop
     * control, for stop_control_within_lap. If that interrupts, `step` or `write` returns early,
     * fit to be saved. */
    void (*listen)(void *self, StopControl *stop_control);

    /* Takes one step, or up to `most` if they are too short for the host to wait on each. How they
     * are grouped must not change a bit. */
    Status (*step)(void *self, int64_t most);
    Position (*position)(const void *self);

    /* Writes, or hands to the writer, all output that is due before the next step. After `load` it
     * repeats none. */
    Status (*write)(void *self, const OutputTarget *target);

    /* Lists all that `load` needs, with an integer "Step". It follows `write`. */
    Status (*save)(void *self, CheckpointContents *contents);

    /* Adds its own members to the summary, and a line of results for people. */
    Status (*report)(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes);

    /* For a run that is over: OK, or why it did not converge, with EXIT_NOT_CONVERGED. May be
     * NULL. */
    Status (*convergence_status)(const void *self);

    Files (*files)(const void *self);
} Workload;
