/* The settings that shape a run's result, which a resumed run may not change. */
#pragma once

#include "base/options.h"
#include "comm/world.h"

enum { INPUT_LIMIT = 4 };

/* Of the files that fixed options name, in the order of the options; 0 where there is none. */
typedef struct {
    uint64_t checksums[INPUT_LIMIT];
} Inputs;

/* Collective. */
Status physics_sum_inputs(World *world, const Options *options, Inputs *inputs);

/* Collective. Refuses a fixed option that is not as in an earlier run file, and sets `changed` if
 * any other of the run's own options differs. An input may have moved, or be gone. */
Status physics_check(World *world, const Options *options, TextReader *run_file,
                     const Inputs *inputs, bool *changed);
