/* In a unit box. The sum in space takes the nearest image, and ends at half the box. Both sums
 * leave out terms below 1e-4 of a body's pull from there, which is far less than a neighbour's. */
#include "cli/bench/ewald.h"

#include "base/statistics.h"
#include "kernels/common/random.h"
#include "runtime/exact.h"

#include <complex.h>
#include <stdlib.h>

enum { TARGETS = 31, REACH = 6, WAVES = 2 * REACH + 1 };

static const double ALPHA = 6.2;

typedef struct {
    double position[3];
    double acceleration[3];
} Target;

/* The masses times each product of three harmonics, one for each axis. Harmonic REACH + n is
 * cos(2 pi n x) for n >= 0, and sin(2 pi |n| x) for n < 0. */
typedef struct {
    double sums[WAVES][WAVES * WAVES];
} Structure;

typedef struct {
    Structure structure;
    double pulls[TARGETS][3];
} Sums;

static Status gather_targets(const System *system, Target targets[TARGETS])
{
    const Bodies *host = &system->particles.host;
    Gravity gravity = system->gravity;
    int64_t indices[TARGETS];
    for (int t = 0; t < TARGETS; t++) {
        indices[t] =
            (int64_t)(scramble(0, (uint64_t)t) % (uint64_t)system->particles.slabs.elements);
    }
    statistics_sort_integers(indices, TARGETS);
    for (int t = 0; t < TARGETS; t++) {
        int64_t index = indices[t];
        for (int axis = 0; range_holds(host->range, index) && axis < 3; axis++) {
            int64_t at = 3 * (index - host->range.first) + axis;
            targets[t].position[axis] = host->position[at] / gravity.box;
            targets[t].acceleration[axis] =
                host->acceleration[at] * gravity.box * gravity.box / gravity.constant;
        }
    }
    return store_share_sample(&system->particles, indices, TARGETS, sizeof *targets, targets);
}

static void find_harmonics(const double x[3], double harmonics[3][WAVES])
{
    for (int axis = 0; axis < 3; axis++) {
        double complex turn = cexp(2 * M_PI * I * x[axis]);
        double complex phase = 1;
        harmonics[axis][REACH] = 1;
        for (int n = 1; n <= REACH; n++) {
            phase *= turn;
            harmonics[axis][REACH + n] = creal(phase);
            harmonics[axis][REACH - n] = cimag(phase);
        }
    }
}

static void add_waves(const double x[3], double mass, Structure *structure)
{
    double harmonics[3][WAVES];
    double plane[WAVES * WAVES];
    find_harmonics(x, harmonics);
    for (int y = 0; y < WAVES; y++) {
        for (int z = 0; z < WAVES; z++) {
            plane[y * WAVES + z] = mass * harmonics[1][y] * harmonics[2][z];
        }
    }
    for (int n = 0; n < WAVES; n++) {
#pragma omp simd
        for (int i = 0; i < WAVES * WAVES; i++) {
            structure->sums[n][i] += harmonics[0][n] * plane[i];
        }
    }
}

static void add_pull(const double x[3], double mass, double softening, const Target *target,
                     double pull[3])
{
    double apart[3];
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = x[axis] - target->position[axis];
        apart[axis] += (apart[axis] < -0.5) - (apart[axis] > 0.5);
        squared += apart[axis] * apart[axis];
    }
    if (squared == 0 || squared > 0.25) {
        return;
    }
    double r = sqrt(squared);
    double soft = squared + softening * softening;
    double smooth = erf(ALPHA * r) / r - M_2_SQRTPI * ALPHA * exp(-ALPHA * ALPHA * squared);
    for (int axis = 0; axis < 3; axis++) {
        pull[axis] += mass * apart[axis] * (1 / (soft * sqrt(soft)) - smooth / squared);
    }
}

/* The gradient of the potential's series. A product stands for two waves along each axis on which
 * it varies, and the slope of a harmonic is a multiple of its opposite. */
static void pull_of_waves(const Structure *structure, const Target *target, double pull[3])
{
    double harmonics[3][WAVES];
    find_harmonics(target->position, harmonics);
    for (int wave = 0; wave < WAVES * WAVES * WAVES; wave++) {
        int at[3] = {wave / (WAVES * WAVES), wave / WAVES % WAVES, wave % WAVES};
        double weight = 2 * structure->sums[at[0]][wave % (WAVES * WAVES)];
        double squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            squared += pow(at[axis] - REACH, 2);
            weight *= at[axis] == REACH ? 1 : 2;
        }
        weight *= exp(-squared * pow(M_PI / ALPHA, 2)) / fmax(squared, 1);
        for (int axis = 0; axis < 3; axis++) {
            int next = (axis + 1) % 3;
            int last = (axis + 2) % 3;
            double slope = (REACH - at[axis]) * harmonics[axis][2 * REACH - at[axis]];
            pull[axis] += weight * slope * harmonics[next][at[next]] * harmonics[last][at[last]];
        }
    }
}

static void sum_own_bodies(const System *system, const Target targets[TARGETS],
                           ExactSum pulls[TARGETS][3])
{
    const Bodies *host = &system->particles.host;
    double box = system->gravity.box;
#pragma omp parallel num_threads(system->runtime->placement.threads)
    {
        Sums sums = {0};
#pragma omp for
        for (int64_t i = 0; i < host->range.count; i++) {
            const double *at = &host->position[3 * i];
            double x[3] = {at[0] / box, at[1] / box, at[2] / box};
            add_waves(x, host->mass[i], &sums.structure);
            for (int t = 0; t < TARGETS; t++) {
                add_pull(x, host->mass[i], system->gravity.softening / box, &targets[t],
                         sums.pulls[t]);
            }
        }
        for (int t = 0; t < TARGETS; t++) {
            pull_of_waves(&sums.structure, &targets[t], sums.pulls[t]);
#pragma omp critical(ewald)
            for (int axis = 0; axis < 3; axis++) {
                exact_sum_add(&pulls[t][axis], sums.pulls[t][axis]);
            }
        }
    }
}

Status ewald_judge(System *system, double *error)
{
    Target targets[TARGETS] = {0};
    ExactSum pulls[TARGETS][3] = {0};
    double exact[TARGETS][3];
    TRY(system_download(system, false));
    TRY(gather_targets(system, targets));
    sum_own_bodies(system, targets, pulls);
    TRY(exact_totals(system->runtime->world, &pulls[0][0], 3 * TARGETS, &exact[0][0]));

    double errors[TARGETS];
    for (int t = 0; t < TARGETS; t++) {
        double miss = 0;
        double size = 0;
        for (int axis = 0; axis < 3; axis++) {
            miss = hypot(miss, targets[t].acceleration[axis] - exact[t][axis]);
            size = hypot(size, exact[t][axis]);
        }
        errors[t] = miss / size;
    }
    statistics_sort(errors, TARGETS);
    *error = errors[TARGETS / 2];
    return OK;
}
