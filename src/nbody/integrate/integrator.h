/* Integrators: the schemes that take a system's steps. They ask for forces through system.h, and
 * know nothing of how those are found. */
#pragma once

#include "nbody/gravity/gravity.h"

typedef struct System System;
typedef struct Integrator Integrator;

/* All that shapes a system, but for the bodies' values. */
typedef struct {
    int64_t bodies;
    Gravity gravity;
    const Integrator *integrator;
    double eta;       /* the accuracy of an integrator that chooses steps of its own */
    int64_t massless; /* of the bodies; only plans need it */
} SystemSpec;

/* A step of `dt`. With expansion it is `end` that counts, which is the scale factor. */
typedef struct {
    double dt;
    double end;
} Step;

/* Up to this many massive bodies, steps that all share are cheap enough. */
enum { FEW_MASSIVE = 32 };

enum { CARRIED_LIMIT = 10 };

/* Values for each body that one step hands to the next, and a checkpoint so has to keep. */
typedef struct {
    const char *name; /* in checkpoints */
    int columns;
    bool is_integer;
    bool is_optional; /* checkpoints before version 7 lack it, and it stays as `start` left it */
} CarriedField;

enum { COUNT_OWN_STEPS, COUNT_BODY_STEPS, COUNTS };

/* What an adaptive integrator has done since the run's start. */
typedef struct {
    int64_t counts[COUNTS];
    double massless_error; /* the largest that its check of massless bodies has found */
} Tally;

typedef struct {
    const char *checkpoint_name;
    const char *summary_name;
} CountNames;

struct Integrator {
    /* Collective. It starts with the forces for the present positions. `with_potential` says that
     * the energy will be measured next: passing it to the last evaluation saves another. */
    Status (*step)(System *system, Step step, bool with_potential);

    /* The rest may be left zero. */
    bool takes_boxes;         /* it can follow a periodic box, with or without expansion */
    bool needs_direct_double; /* it sums pairs itself, in place of the gravity solver */
    bool has_levels;          /* it uses nbody/particles/active.h */

    /* For an integrator that chooses steps of its own. */
    const char *title;   /* for messages */
    int64_t most_bodies; /* these two are 0 for no limit */
    int64_t most_massive;
    double usual_eta;
    double error_bound; /* of the energy and of massless bodies, past which a run warns */
    bool checks_massless;
    CountNames own_steps; /* of COUNT_OWN_STEPS */
    /* Collective. Whole steps for each unit of time, from the present state. With
     * `needs_direct_double`, the host has the bodies and their forces. */
    Status (*usual_rate)(System *system, double *rate);

    /* Collective, after the first forces. It may set the system's `integrator_state`, and `destroy`
     * then follows, even if it fails. */
    Status (*start)(System *system);
    void (*destroy)(System *system);

    /* Takes its own state back to the start of the last step. Only queues its work. */
    Status (*undo)(System *system);

    /* For a plan. --traffic needs `evaluations`, the calls of the gravity solver in each step, or
     * else `step_cost`. */
    int evaluations;
    void (*count_memory)(Memory *memory, SystemSpec spec, DeviceKind device, Slabs slabs);
    StepCost (*step_cost)(DeviceKind device, SystemSpec spec, int ranks);

    CarriedField carried[CARRIED_LIMIT + 1]; /* ends at an entry without a name */
    /* A carried field's values for the host's run of bodies, on the device. */
    void *(*carried_values)(const System *system, int field);
    /* Collective, after the start. Sets them from `values`, on the host. */
    Status (*set_carried)(System *system, int field, const void *values);
};

/* The table of integrators: X_INTEGRATOR, and its name in --integrator. */
#define EACH_INTEGRATOR(EACH)                                                                      \
    EACH(LEAPFROG, "leapfrog")                                                                     \
    EACH(HERMITE, "hermite")                                                                       \
    EACH(RADAU, "radau")

#define DECLARE_INTEGRATOR(X, name) extern const Integrator X##_INTEGRATOR;
EACH_INTEGRATOR(DECLARE_INTEGRATOR)

static inline bool integrator_is_adaptive(const Integrator *integrator)
{
    return integrator->usual_eta > 0;
}

/* Refuses more bodies than the spec's integrator takes. */
Status integrator_check_count(SystemSpec spec);
