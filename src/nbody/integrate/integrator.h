/* Integrators: the schemes that take a system's steps. They ask for forces through system.h, and
 * know nothing of how those are found. */
#pragma once

#include "nbody/gravity/gravity.h"

#include <inttypes.h>

typedef struct System System;
typedef struct Integrator Integrator;

/* All that shapes a system, but for the bodies' values. */
typedef struct {
    int64_t bodies;
    Gravity gravity;
    const Integrator *integrator;
    double eta; /* the accuracy of an integrator that chooses steps of its own */
} SystemSpec;

/* A step of `dt`. With expansion it is `end` that counts, which is the scale factor. */
typedef struct {
    double dt;
    double end;
} Step;

enum { CARRIED_LIMIT = 3, STEP_COUNT_LIMIT = 2 };

/* Values for each body that one step hands to the next, and a checkpoint so has to keep. */
typedef struct {
    const char *name; /* in checkpoints */
    int columns;
} CarriedField;

/* A count since the run's start, which the integrator keeps in the System's `step_counts`. */
typedef struct {
    const char *checkpoint_name;
    const char *summary_name;
} StepCount;

struct Integrator {
    /* Collective. It starts with the forces for the present positions. `with_potential` says that
     * the energy will be measured next: passing it to the last evaluation saves another. */
    Status (*step)(System *system, Step step, bool with_potential);

    /* The rest may be left zero. */
    bool takes_boxes;         /* it can follow a periodic box, with or without expansion */
    bool needs_direct_double; /* it sums pairs itself, in place of the gravity solver */

    /* For an integrator with individual time steps, which needs no softening. */
    const char *title;   /* for messages */
    int64_t most_bodies; /* 0 for no limit */
    double usual_eta;
    /* Collective. Whole steps for each unit of time, from the host's bodies and forces. */
    Status (*usual_rate)(const System *system, double *rate);

    /* Collective, after the first forces. It may set the system's `integrator_state`, and `destroy`
     * then follows, even if it fails. */
    Status (*start)(System *system);
    void (*destroy)(System *system);

    /* Takes its own state back to the start of the last step. Only queues its work. */
    Status (*undo)(System *system);

    /* For a plan. --traffic needs `evaluations`, the calls of the gravity solver in each step, or
     * else `step_cost`. */
    int evaluations;
    void (*count_memory)(Memory *memory, DeviceKind device, SystemSpec spec);
    StepCost (*step_cost)(DeviceKind device, SystemSpec spec, int ranks);

    /* Both lists end at an entry without a name. */
    StepCount counts[STEP_COUNT_LIMIT + 1];
    CarriedField carried[CARRIED_LIMIT + 1];
    /* A carried field's values for the host's run of bodies, on the device. */
    double *(*carried_values)(const System *system, int field);
    /* Collective, after the start. Sets them from `values`, on the host. */
    Status (*set_carried)(System *system, int field, const double *values);
};

/* The table of integrators: X_INTEGRATOR, and its name in --integrator. */
#define EACH_INTEGRATOR(EACH)                                                                      \
    EACH(LEAPFROG, "leapfrog")                                                                     \
    EACH(HERMITE, "hermite")

#define DECLARE_INTEGRATOR(X, name) extern const Integrator X##_INTEGRATOR;
EACH_INTEGRATOR(DECLARE_INTEGRATOR)

static inline bool integrator_is_adaptive(const Integrator *integrator)
{
    return integrator->usual_eta > 0;
}

static inline Status integrator_check_count(const Integrator *integrator, int64_t bodies)
{
    return integrator->most_bodies > 0 && bodies > integrator->most_bodies
               ? bad_input("%s steps take at most %" PRId64 " bodies, not %" PRId64,
                           integrator->title, integrator->most_bodies, bodies)
               : OK;
}
