/* The parts of a Method that all methods with a swarm share. Their state starts with it. */
#pragma once

#include "nbody/gravity/solver.h"
#include "nbody/particles/sorted.h"

/* What such a method takes of a host's memory, for this many particles. */
double swarm_method_host_bytes(double particles);

Status swarm_method_move(System *system, Move move, bool drifts);
Status swarm_method_add_invariants(System *system);
Status swarm_method_download(System *system, bool with_potential);
Status swarm_method_stash(System *system, void **copy);
Status swarm_method_restore(System *system, void *copy);

/* Collective. Starts an evaluation; it can go on only if the verdict is SCALE_FITS. */
Status swarm_method_take_census(System *system, ForceOutcome *outcome);

/* Collective. Blames the first body whose force or potential is not finite, if there is one. */
Status swarm_method_find_collision(System *system, ForceOutcome *outcome);
