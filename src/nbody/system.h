/* A gravitating system: a particle store, a gravity solver and an integrator. The accelerations and
 * potentials that it gives belong to the positions, and are those of self-gravity unless a call
 * says otherwise.
 *
 * All calls but needs, step_cost, create and destroy are collective. */
#pragma once

#include "nbody/integrate/integrator.h"

/* What expansion adds to the state. By the Layzer-Irvine equation, a (K + W) falls by a K for each
 * unit of ln a (Layzer 1963; Irvine 1961). */
typedef struct {
    double scale_factor;
    double budget; /* what a (K + W) should be; NaN to take it from the first state */
    double drain;  /* a K */
} Epoch;

/* Lets the caller end a step that may take any time. `poll` is collective, and may be NULL. */
typedef struct {
    Status (*poll)(void *context, bool *interrupts);
    void *context;
} Interrupt;

struct System {
    Runtime *runtime;
    Memory memory; /* of all its parts */
    ParticleStore particles;
    bool has_stale_forces; /* the bodies have drifted since the last evaluation */
    bool has_potential;
    Epoch epoch;

    Gravity gravity;
    void *solver_state;

    const Integrator *integrator;
    void *integrator_state;
    double eta;
    Tally tally;
    double tightest_frequency; /* these two are for nbody/integrate/watch.h */
    int64_t tightest_body;

    /* An integrator with levels can give up a step only while the system holds a stash. */
    const Stash *stash;
    double step_seconds; /* of the last one */

    Interrupt interrupt;
    bool is_interrupted; /* the last step was given up, and the system is as it was before that */
};

Needs system_needs(DeviceKind device, SystemSpec spec, int ranks);
Status system_step_cost(DeviceKind device, SystemSpec spec, int ranks, StepCost *cost);

/* Leaves particles.host for the caller to fill, and with expansion the epoch's scale factor. The
 * system must not move. Call system_destroy afterwards, also if this fails, once the streams are
 * idle. */
Status system_create(Runtime *runtime, SystemSpec spec, System *system);
void system_destroy(System *system);

/* Uploads the host's bodies and finds their forces. Bodies too close for that are bad input. */
Status system_start(System *system);

/* One step of the integrator. If that ends with a drift, one more evaluation follows. */
Status system_step(System *system, Step step, bool with_potential);

/* The totals of kernels/particles/invariants.h. With expansion the energies are the peculiar ones,
 * and the momenta the canonical ones. */
Status system_measure(System *system, double invariants[INVARIANT_COUNT]);

/* Brings positions, velocities and accelerations to the host, and the potentials if asked. */
Status system_download(System *system, bool with_potential);

/* Evaluates the potentials, unless the last step did. */
Status system_need_potential(System *system);

/* The host's run of bodies, for the writer. Unless it needs a copy, the writer borrows it, and
 * must be among particles.readers. */
Status system_view(System *system, Bodies *view);

/* Copies the bodies to the host; and back, with their accelerations. */
Status system_stash(System *system, Stash *copy);
Status system_restore(System *system, const Stash *copy);

/* Calls `visit` with the system a step ahead, then puts it back, bit for bit. That takes no
 * more device memory. There is no visit if the step is interrupted. */
Status system_look_ahead(System *system, Step step, Status (*visit)(void *context), void *context);

/* The same as system_view, with current forces and potentials that include the external field. */
Status system_view_forces(System *system, Bodies *view);

/* For integrators. */

/* What it was created with, and after the start its true number of massless bodies. */
SystemSpec system_spec(const System *system);

/* Only queue their work. A drift leaves the forces out of date. */
Status system_kick_drift(System *system, KickDrift move);
Status system_kick(System *system, KickDrift move);

/* store_descend, with the solver's own tile. */
Status system_descend(System *system, Descent descent);

/* Sets the active bodies' accelerations for the present positions, and the potentials if asked. */
Status system_find_forces(System *system, bool with_potential);

/* For one that chooses its steps: fails with the cause of this body's shrinking without end. The
 * store has the positions of that moment. */
Status system_fail_for_step(System *system, int64_t culprit);

/* Sets `is_interrupted` if the caller asks for that. */
Status system_poll_interrupt(System *system);
