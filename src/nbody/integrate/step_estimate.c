#include "nbody/integrate/step_estimate.h"

#include "nbody/integrate/criterion.h"

/* For each radian of the local orbit, at the usual eta. They are fitted to Plummer spheres and to
 * the planets. */
static const double HERMITE_STEPS = 85;
static const double RADAU_STEPS = 8;

typedef struct {
    double acceleration;
    double tide;         /* the sum of G m / r^3, */
    double nearest_tide; /* and its largest term */
} Pull;

/* A body of the sample stands for many, but the nearest of those is not as near. So the strongest
 * pull counts only once. */
static Pull pull_on(const Gravity *gravity, const Softenings *softenings, const Bodies *sample,
                    int64_t stride, int64_t i)
{
    double sum[3] = {0};
    double strongest[3] = {0};
    Pull pull = {0};
    double most = 0;
    for (int64_t j = 0; j < sample->range.count; j++) {
        double apart[3];
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = sample->position[3 * j + axis] - sample->position[3 * i + axis];
        }
        double squared = dot3(apart, apart) + softening_pair_squared(softening_of(softenings, i),
                                                                     softening_of(softenings, j));
        double tide = j != i && squared > 0
                          ? gravity->constant * sample->mass[j] / (squared * sqrt(squared))
                          : 0;
        pull.tide += (double)stride * tide;
        for (int axis = 0; axis < 3; axis++) {
            sum[axis] += (double)stride * tide * apart[axis];
            strongest[axis] = tide > most ? tide * apart[axis] : strongest[axis];
        }
        most = fmax(most, tide);
    }
    for (int axis = 0; axis < 3; axis++) {
        sum[axis] -= (double)(stride - 1) * strongest[axis];
    }
    pull.acceleration = norm3(sum);
    pull.nearest_tide = (double)stride * most;
    return pull;
}

/* A body with over half of the mass is taken to be dominant. */
static StepCriterion criterion_of_sample(SystemSpec spec, const Bodies *sample, int64_t stride)
{
    MassSurvey masses = {.massive = spec.bodies - spec.massless};
    double heaviest = 0;
    for (int64_t i = 0; i < sample->range.count; i++) {
        masses.total += (double)stride * sample->mass[i];
        heaviest = fmax(heaviest, (double)stride * sample->mass[i]);
    }
    masses.other_mass = masses.total - (2 * heaviest > masses.total ? heaviest : 0);
    return criterion_make(spec, &masses);
}

StepEstimate step_estimate_open(SystemSpec spec, const Bodies *sample, int64_t stride, double span)
{
    const Integrator *integrator = spec.integrator;
    Softenings softenings = softenings_of_sample(spec.gravity.softenings, stride);
    double fineness = sqrt(integrator->usual_eta / spec.eta);
    bool is_shared = integrator == &RADAU_INTEGRATOR;
    StepCriterion criterion = criterion_of_sample(spec, sample, stride);
    StepEstimate estimate = {0};
    for (int64_t i = 0; i < sample->range.count; i++) {
        Pull pull = pull_on(&spec.gravity, &softenings, sample, stride, i);
        if (!is_shared && spec.bodies - spec.massless > FEW_MASSIVE) {
            /* The orbit of a regularised binary takes no steps. */
            pull.tide = fmin(pull.tide, 10 * (pull.tide - pull.nearest_tide));
        }
        FieldValue field = external_at(&spec.gravity.external, &sample->position[3 * i]);
        double rate = integrator->has_levels
                          ? sqrt(own_demand(&criterion, pull.acceleration,
                                            softening_of(&softenings, i), field_tide(&field)))
                          : (is_shared ? RADAU_STEPS : HERMITE_STEPS) * fineness *
                                sqrt(pull.tide + field_tide(&field));
        estimate.mean += span * rate / (double)sample->range.count;
        estimate.most = fmax(estimate.most, span * rate);
    }
    /* A level's steps are those of its fastest body. */
    double rounded = integrator->has_levels ? 2 * estimate.mean : estimate.mean;
    estimate.mean = is_shared ? estimate.most : fmin(rounded, estimate.most);
    return estimate;
}

/* A fit to runs of --model lcdm with spacings from 0.25 to 8 Mpc/h. */
StepEstimate step_estimate_box(SystemSpec spec, double whole_steps, double end, double spacing_mpc)
{
    double softenings = spec.gravity.box / cbrt((double)spec.bodies) / spec.gravity.softening;
    double fineness = sqrt(softenings / 40 * spec.integrator->usual_eta / spec.eta);
    return (StepEstimate){whole_steps + 200 * fineness * end / pow(spacing_mpc, 0.8), NAN};
}
