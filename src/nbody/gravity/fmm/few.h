/* The forces among so few active bodies that they are summed directly; see kernels/fmm/few.h.
 * The bodies stay on their ranks, and keep the units of the last tree. */
#pragma once

#include "kernels/fmm/few.h"
#include "nbody/particles/store.h"

/* Start it zeroed. */
typedef struct {
    int64_t planned_changes; /* the store's count of them, when the offsets were found */
    int64_t *offsets;
    PairSource *sources;
    PairSource *ordered;
} FewActive;

/* Whether a level of so many bodies has no tree. The first level always has one. */
bool few_active_suffice(const ParticleStore *store, int64_t active);

/* As the `seconds` of a gravity solver. */
double few_active_seconds(DeviceKind device, int64_t active);

/* Collective. Only queues its work. */
Status few_active_evaluate(FewActive *few, ParticleStore *store);
