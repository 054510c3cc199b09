/* What a method of gravity provides to system.c: it keeps the bodies on the device, in a layout of
 * its own, and finds their forces. */
#pragma once

#include "nbody/gravity/direct/direct.h"
#include "nbody/system.h"

struct Method {
    Needs (*needs)(DeviceKind device, Gravity gravity, int64_t bodies, int ranks);
    Status (*load)(DeviceKind device, Gravity gravity, int64_t bodies, int ranks, StepCost *load);

    /* Makes the state from system->host. `destroy` follows even if this fails. */
    Status (*create)(System *system);
    void (*destroy)(System *system);

    /* These two only queue their work. */
    Status (*move)(System *system, Move move, bool drifts);
    Status (*add_invariants)(System *system); /* to system->sums */

    /* Follows `create`, `restore` or a move that drifts, and waits until it is done. */
    Status (*evaluate)(System *system, bool with_potential, ForceOutcome *outcome);

    Status (*download)(System *system, bool with_potential);

    /* The host's run as it lies on the device. NULL for a method that has it in another order. */
    Bodies (*view)(const System *system);

    /* Copies the state to memory that the caller frees, also if this fails; and back, with its
     * accelerations. */
    Status (*stash)(System *system, void **copy);
    Status (*restore)(System *system, void *copy);

    Status (*report)(const System *system, json_t *summary); /* may be NULL */
};

extern const Method DIRECT_METHOD;
extern const Method TREE_METHOD;
extern const Method TREEPM_METHOD;
