/* The array layout's part of active.h. For this folder only. */
#pragma once

#include "nbody/particles/store.h"

/* Of the active bodies, without the watch. */
ArraysKickDrift array_move(const ParticleStore *store, KickDrift move);

void array_levels_count_memory(Memory *memory, double own);

Status array_survey(ParticleStore *store, const StepCriterion *criterion, int64_t *centres);
Status array_descend(ParticleStore *store, Descent descent, Level *next);
Status array_ascend(ParticleStore *store, Level *left);
