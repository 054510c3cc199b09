/* A gravitating system on the devices: this rank's slab of bodies, and the leapfrog that moves it.
 * Between calls, the accelerations belong to the positions. All but create and destroy are
 * collective. */
#pragma once

#include "io/bodies.h"
#include "nbody/direct.h"
#include "run/workload.h"

typedef struct {
    Runtime *runtime;
    Slabs slabs;
    Gravity gravity;
    double total_mass;
    Bodies host; /* ids and masses always; the rest as of the last download */
    DeviceBodies device;
    bool has_potential;
    Direct *direct;
    ExactSum *sums;
} System;

Needs system_needs(DeviceKind device, Precision precision, int64_t bodies, int ranks);

/* Leaves `host` for the caller to fill. Call system_destroy afterwards, also if this fails, once
 * the streams are idle. */
Status system_create(Runtime *runtime, int64_t bodies, Gravity gravity, System *system);
void system_destroy(System *system);

/* Uploads `host` and evaluates its forces. Bodies too close for that are bad input. */
Status system_start(System *system);

/* Kick, drift, kick. */
Status system_step(System *system, double dt, bool with_potential);

/* The totals of kernels/bodies.h. */
Status system_measure(System *system, double invariants[INVARIANT_COUNT]);

/* Brings positions, velocities and accelerations to `host`, and the potentials if asked. */
Status system_download(System *system, bool with_potential);

/* Evaluates the potentials, unless the last step did. */
Status system_need_potential(System *system);

/* The slab, with its masses and ids on the host and all else on the device. Not collective. */
Bodies system_view(const System *system);

/* This rank's part of bodies_checksum. */
Status system_checksum(System *system, uint64_t *checksum);

/* Calls `visit` with the system a step of `dt` ahead, then puts it back, bit for bit. The copy is
 * kept on the host, so this needs no device memory. */
Status system_look_ahead(System *system, double dt, Status (*visit)(void *context), void *context);
