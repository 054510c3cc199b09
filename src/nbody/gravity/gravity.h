/* The law that a system's bodies obey, and the solvers that find their forces. */
#pragma once

#include "kernels/common/precision.h"
#include "kernels/particles/softening.h"
#include "nbody/cosmology/cosmology.h"
#include "nbody/cosmology/power_table.h"
#include "nbody/particles/store.h"

typedef struct GravitySolver GravitySolver;
typedef struct Occupancy Occupancy; /* see treepm/occupancy.h */

/* Gives a count of a step the bodies that a run would start from. */
typedef struct {
    World *world; /* of one rank */
    double dt;    /* NaN if the run would choose it */
    Status (*take)(const void *context, int64_t stride,
                   Bodies *sample); /* one of each `stride`, with the mass of all */
    const void *context;
} BodySampler;

typedef struct {
    const GravitySolver *solver;
    Precision precision;
    double constant;        /* G */
    double softening;       /* the least Plummer length of any body */
    Softenings softenings;  /* if these are left zero, a System gives all bodies `softening` */
    double accuracy;        /* of a solver that approximates */
    ExternalField external; /* no concern of the solver: see ParticleStore */

    bool has_levels; /* of individual steps; a System sets it */

    const BodySampler *sampler; /* for `step_cost`, which may need one */

    /* Of a periodic solver. */
    double box;
    int mesh;
    Expansion expansion;
    const Occupancy *occupancy; /* in a dry run of a file; else NULL */
} Gravity;

typedef enum {
    FORCES_GOOD,
    FORCES_TOO_CLOSE, /* the culprit's force is not finite, or leaves the others no digits */
    FORCES_TOO_FAINT, /* the typical force is below the precision's range */
} ForceVerdict;

/* The same on all ranks. */
typedef struct {
    ForceVerdict verdict;
    int64_t culprit; /* a global index */
} ForceOutcome;

/* The median relative force errors that can be asked for. */
typedef struct {
    double finest;
    double usual;
    double coarsest;
} Accuracies;

/* A number for the summary. A list of them ends at one without a name. */
typedef struct {
    const char *name;
    double value;
    bool is_count;
} Figure;

typedef struct {
    double *cuts; /* the caller's array: the share of the domain before each rank, and 1 */
    Figure figures[4];
} SolverReport;

/* A solver decomposes the domain, builds what it needs, and sets the forces in the store, whose
 * bodies it only borrows. `self` is whatever `create` left. */
struct GravitySolver {
    const ParticleLayout *layout;
    bool is_periodic;
    bool modifies_law;     /* its forces are not checked against Newton's */
    Accuracies accuracies; /* zeros if it sums every pair */

    /* How the bodies are shared among the ranks. It may say more in `remark`, for a dry run. */
    StoreShape (*shape)(DeviceKind device, Gravity gravity, int64_t bodies, int ranks);

    /* Collective. Sets the accelerations, and the potentials if asked. It waits until that is
     * done if the outcome, which starts as good, depends on it. */
    Status (*evaluate)(void *self, ParticleStore *store, Gravity gravity, bool with_potential,
                       ForceOutcome *outcome);

    /* The rest may be NULL. */

    /* Follows the store's upload, and takes device memory from the store's. `destroy` follows if it
     * has set `*self`, even if it fails. */
    Status (*create)(ParticleStore *store, Gravity gravity, void **self);
    void (*destroy)(void *self);

    /* For a plan: what `create` and an evaluation take of the device, and what a step costs. */
    void (*count_memory)(Memory *memory, Gravity gravity, StoreShape shape);
    Status (*step_cost)(Gravity gravity, StoreShape shape, StepCost *cost);

    /* For individual steps, which a solver without `seconds` cannot take. It must then find the
     * forces among the store's active bodies alone; below the first level those of a mesh are left
     * out. `seconds` is a model of an evaluation of `active` bodies, by which the levels are
     * chosen. So that no bit depends on the ranks or the machine, it knows only the kind of device.
     * `before_descent` is collective, and comes while the last evaluation's costs are there. */
    double (*seconds)(const ParticleStore *store, Gravity gravity, int64_t active);
    Status (*before_descent)(void *self, const ParticleStore *store);

    void (*report)(const void *self, SolverReport *report);

    /* Collective. The matter power spectrum, in the run's units. It takes the memory of the forces,
     * which must be found again. Free the rows afterwards, also if this fails. */
    Status (*measure_power)(void *self, PowerTable *power);
};

/* The table of solvers: X_SOLVER, and its name in --gravity. */
#define EACH_GRAVITY_SOLVER(EACH)                                                                  \
    EACH(DIRECT, "direct")                                                                         \
    EACH(FMM, "tree")                                                                              \
    EACH(TREEPM, "treepm")

#define DECLARE_GRAVITY_SOLVER(X, name) extern const GravitySolver X##_SOLVER;
EACH_GRAVITY_SOLVER(DECLARE_GRAVITY_SOLVER)

static inline bool gravity_is_periodic(Gravity gravity)
{
    return gravity.solver->is_periodic;
}

static inline bool solver_approximates(const GravitySolver *solver)
{
    return solver->accuracies.usual > 0;
}

static inline double gravity_pair_softening(double a, double b)
{
    return a == b ? a : hypot(a, b) * M_SQRT1_2;
}

static inline double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

/* In a box, to the nearest image. */
static inline double gravity_distance(Gravity gravity, const double a[3], const double b[3])
{
    double apart[3];
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = gravity_is_periodic(gravity) ? remainder(a[axis] - b[axis], gravity.box)
                                                   : a[axis] - b[axis];
    }
    return length_of(apart);
}
