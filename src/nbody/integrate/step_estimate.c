#include "nbody/integrate/step_estimate.h"

#include "nbody/integrate/criterion.h"
#include "nbody/integrate/few_bodies.h"

/* For each radian of the local orbit, at the usual eta. They are fitted to Plummer spheres and to
 * the planets. */
static const double HERMITE_STEPS = 85;
static const double RADAU_STEPS = 8;

typedef struct {
    SystemSpec spec;
    Softenings softenings;
    const Bodies *bodies;
    int64_t stride;
    const MassSurvey *masses;
} Sampled;

typedef struct {
    PulledBody body;
    double tide;         /* the sum of G m / r^3, */
    double nearest_tide; /* and its largest term */
    double encounters;   /* the inverse of the shortest free-fall or passing time */
} Pull;

static PulledBody body_of(const Bodies *bodies, int64_t i)
{
    PulledBody body = {.mass = bodies->mass[i], .index = i};
    memcpy(body.position, &bodies->position[3 * i], sizeof body.position);
    memcpy(body.velocity, &bodies->velocity[3 * i], sizeof body.velocity);
    return body;
}

/* Unless it is a centre, a body of the sample stands for many, and the nearest of those is not as
 * near. So the strongest such pull counts only for one. */
static Pull pull_on(const Sampled *sample, int64_t i)
{
    Pull pull = {.body = body_of(sample->bodies, i)};
    double strongest[3] = {0};
    double most = 0;
    for (int64_t j = 0; j < sample->bodies->range.count; j++) {
        PulledBody other = body_of(sample->bodies, j);
        double apart[3];
        double closing[3];
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = other.position[axis] - pull.body.position[axis];
            closing[axis] = other.velocity[axis] - pull.body.velocity[axis];
        }
        double squared =
            dot3(apart, apart) + softening_pair_squared(softening_of(&sample->softenings, i),
                                                        softening_of(&sample->softenings, j));
        if (j == i || squared == 0 || other.mass == 0) {
            continue;
        }
        double tide = sample->spec.gravity.constant * other.mass / (squared * sqrt(squared));
        bool is_strongest = tide > most && other.mass < sample->masses->least_centre;
        for (int axis = 0; axis < 3; axis++) {
            pull.body.acceleration[axis] += tide * apart[axis];
            strongest[axis] = is_strongest ? tide * apart[axis] : strongest[axis];
        }
        most = is_strongest ? tide : most;
        pull.body.potential -= tide * squared;
        pull.tide += tide;
        pull.nearest_tide = fmax(pull.nearest_tide, tide);
        pull.encounters = fmax(pull.encounters, sqrt(fmax(tide, dot3(closing, closing) / squared)));
    }
    for (int axis = 0; axis < 3; axis++) {
        pull.body.acceleration[axis] -= (1 - 1 / (double)sample->stride) * strongest[axis];
    }
    return pull;
}

static StepCriterion criterion_of(const Sampled *sample, Centre centres[MOST_CENTRES])
{
    MassSurvey masses = *sample->masses;
    masses.massive = size_min(masses.massive * sample->stride, sample->spec.bodies);
    StepCriterion criterion = criterion_make(sample->spec, &masses);
    for (int64_t i = 0; i < sample->bodies->range.count; i++) {
        PulledBody body = body_of(sample->bodies, i);
        if (body.mass >= criterion.least_centre) {
            centres[criterion.centres.count++] =
                centre_of(&criterion, &sample->softenings, &sample->spec.gravity.external, body);
        }
        for (int axis = 0; masses.total > 0 && axis < 3; axis++) {
            criterion.bulk_velocity[axis] += body.mass / masses.total * body.velocity[axis];
        }
    }
    criterion.centres = centres_rank(centres, criterion.centres.count);
    return criterion;
}

/* Of Hermite or Gauss-Radau steps. The orbit of a regularised binary takes none. */
static double rate_of_point(SystemSpec spec, const Pull *pull)
{
    bool is_hermite = spec.integrator == &HERMITE_INTEGRATOR;
    bool is_cluster = is_hermite && spec.bodies - spec.massless > FEW_MASSIVE;
    double tide =
        is_cluster ? fmin(pull->tide, 10 * (pull->tide - pull->nearest_tide)) : pull->tide;
    FieldValue field = external_at(&spec.gravity.external, pull->body.position);
    return (is_hermite ? HERMITE_STEPS : RADAU_STEPS) *
           sqrt(spec.integrator->usual_eta / spec.eta * (tide + field_tide(&field)));
}

StepEstimate step_estimate_open(SystemSpec spec, const Bodies *bodies, int64_t stride,
                                const MassSurvey *masses, double span)
{
    Sampled sample = {spec, softenings_of_sample(spec.gravity.softenings, stride), bodies, stride,
                      masses};
    bool has_levels = spec.integrator->has_levels;
    Centre centres[MOST_CENTRES];
    StepCriterion criterion = criterion_of(&sample, centres);
    StepEstimate estimate = {0};
    double encounters = 0;
    for (int64_t i = 0; i < bodies->range.count; i++) {
        Pull pull = pull_on(&sample, i);
        double rate = has_levels ? sqrt(own_demand(&criterion, &sample.softenings,
                                                   &spec.gravity.external, pull.body))
                                 : rate_of_point(spec, &pull);
        estimate.mean += span * rate / (double)bodies->range.count;
        estimate.most = fmax(estimate.most, span * rate);
        encounters = fmax(encounters, pull.encounters);
    }
    if (!has_levels) {
        return spec.integrator == &RADAU_INTEGRATOR ? (StepEstimate){estimate.most, estimate.most}
                                                    : estimate;
    }

    /* A level's steps are those of its fastest body, and a whole step is rounded down. */
    double whole = spec.bodies <= FEW_BODIES
                       ? 1.5 * span * MOST_FEW_STEPS * encounters * criterion_fineness(spec.eta)
                       : 0;
    return (StepEstimate){fmax(whole, fmin(2 * estimate.mean, estimate.most)),
                          fmax(whole, estimate.most)};
}

/* A fit to runs of --model lcdm with spacings from 0.25 to 8 Mpc/h. */
StepEstimate step_estimate_box(SystemSpec spec, double whole_steps, double end, double spacing_mpc)
{
    double softenings = spec.gravity.box / cbrt((double)spec.bodies) / spec.gravity.softening;
    double fineness = sqrt(softenings / 40) * criterion_fineness(spec.eta);
    return (StepEstimate){whole_steps + 245 * fineness * end / pow(spacing_mpc, 0.8), NAN};
}
