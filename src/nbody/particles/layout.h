/* What a layout of the particle store provides. For this folder only; store.h describes the calls.
 */
#pragma once

#include "nbody/particles/store.h"

struct ParticleLayout {
    bool is_in_input_order; /* it uses `arrays`, and a stash holds the accelerations */
    void (*count_memory)(Memory *memory, StoreShape shape);
    void (*take_watch)(Memory *memory, double count, StepWatch *watch); /* may be NULL */
    Status (*upload)(ParticleStore *store);
    Status (*download)(ParticleStore *store, HostContents wanted);
    Status (*visit_forces)(ParticleStore *store, ForceVisitor *visit, void *context);
    BodyView (*view)(const ParticleStore *store);
    Status (*find)(ParticleStore *store, const int64_t *indices, int count,
                   BodyForce *found); /* the own */
    Status (*kick_drift)(ParticleStore *store, KickDrift move, bool drifts);
    Status (*add_invariants)(ParticleStore *store); /* to `sums` */
    Status (*add_checksum)(ParticleStore *store, Memory *memory, int64_t *checksum);
    Status (*stash)(ParticleStore *store, Stash *stash);
    Status (*restore)(ParticleStore *store, const Stash *stash);
    Status (*need_device)(ParticleStore *store); /* may be NULL */

    /* It only queues a survey's counts; or the list of the centres, unless `centres` is NULL. */
    Status (*survey)(ParticleStore *store, const StepCriterion *criterion, int64_t *centres);

    /* `next` has its slabs; `left` is no longer active. */
    Status (*descend)(ParticleStore *store, Descent descent, Level *next);
    Status (*ascend)(ParticleStore *store, Level *left);
};

/* Call before changing `host`. */
Status store_wait_for_readers(const ParticleStore *store);
