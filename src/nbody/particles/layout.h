/* What a layout of the particle store provides. For this folder only; store.h describes the calls.
 */
#pragma once

#include "nbody/particles/store.h"

struct ParticleLayout {
    bool is_in_input_order; /* it uses `arrays`, and a stash holds the accelerations */
    void (*count_memory)(Memory *memory, StoreShape shape);
    Status (*upload)(ParticleStore *store);
    Status (*download)(ParticleStore *store, bool with_potential);
    Status (*kick_drift)(ParticleStore *store, KickDrift move, bool drifts);
    Status (*add_invariants)(ParticleStore *store); /* to `sums` */
    Status (*stash)(ParticleStore *store, Stash *stash);
    Status (*restore)(ParticleStore *store, const Stash *stash);
};
