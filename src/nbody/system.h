/* A gravitating system on the devices, and the steps that move it. Between calls, the
 * accelerations belong to the positions; after a Hermite step, to those that it predicted. All but
 * needs, load, create and destroy are collective.
 *
 * On the host each rank has a fixed run of the bodies, in the input's order. How they lie on the
 * devices is up to the method of gravity; see method.h. */
#pragma once

#include "kernels/particles/invariants.h"
#include "nbody/gravity/gravity.h"
#include "nbody/integrate/hermite.h"

typedef struct Method Method;

/* What expansion adds to the state. It drains energy: a (K + W) falls by a K for each unit of ln a
 * (Layzer 1963; Irvine 1961). */
typedef struct {
    double scale_factor;
    double budget; /* what a (K + W) should be; NaN to take it from the first state */
    double drain;  /* a K */
} Epoch;

typedef struct {
    Runtime *runtime;
    Slabs slabs;
    Gravity gravity;
    double total_mass;
    Bodies host; /* ids and masses always; the rest as of the last download */
    bool is_downloaded;
    bool has_potential;
    Epoch epoch;
    ExactSum *sums;
    const Method *method;
    void *state;               /* the method's */
    Hermite *hermite;          /* NULL with the leapfrog */
    StopControl *stop_control; /* that may interrupt a Hermite step; NULL for none */
} System;

/* Whether the last step was given up. The system is then as it was before that. */
static inline bool system_is_interrupted(const System *system)
{
    return stop_control_has_interrupted(system->stop_control);
}

Needs system_needs(DeviceKind device, Gravity gravity, int64_t bodies, int ranks);
Status system_load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks, StepCost *load);

/* Leaves `host` for the caller to fill, and with expansion the epoch's scale factor. Call
 * system_destroy afterwards, also if this fails, once the streams are idle. */
Status system_create(Runtime *runtime, int64_t bodies, Gravity gravity, System *system);
void system_destroy(System *system);

/* Uploads `host` and evaluates its forces. Bodies too close for that are bad input, and so is a
 * mass that contradicts the cosmology. */
Status system_start(System *system);

/* A step of `dt`. With expansion it is the time that counts, which is the scale factor. */
typedef struct {
    double dt;
    double end;
} Stride;

/* Kick, drift, kick; or a whole Hermite step, which leaves the potential until it is needed. */
Status system_step(System *system, Stride stride, bool with_potential);

/* The totals of kernels/particles/invariants.h. With expansion the energies are the peculiar ones,
 * and the momenta the canonical ones. */
Status system_measure(System *system, double invariants[INVARIANT_COUNT]);

/* Brings positions, velocities and accelerations to `host`, and the potentials if asked. */
Status system_download(System *system, bool with_potential);

/* Evaluates the potentials, unless the last step did. */
Status system_need_potential(System *system);

/* The host's run of bodies, for the writer: all but the masses and ids may be on the device. */
Status system_view(System *system, Bodies *view);

/* This rank's part of bodies_checksum. */
Status system_checksum(System *system, uint64_t *checksum);

/* Adds what the method has to tell. Not collective. */
Status system_report(const System *system, json_t *summary);

/* Calls `visit` with the system a step ahead, then puts it back, bit for bit. The copy is kept on
 * the host, so this needs no more device memory. There is no visit if the step is interrupted. */
Status system_look_ahead(System *system, Stride stride, Status (*visit)(void *context),
                         void *context);
