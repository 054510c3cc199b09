/* In a unit box. The sum in space takes the nearest image, and ends at half the box. Both sums
 * leave out terms below 1e-4 of a body's pull from there, which is far less than a neighbour's. */
#include "cli/bench/ewald.h"

#include "base/statistics.h"
#include "comm/exact.h"
#include "kernels/math/random.h"

#include <complex.h>
#include <stdlib.h>

enum { TARGETS = 31, REACH = 6, WAVES = 2 * REACH + 1 };

static const double ALPHA = 6.2;

typedef struct {
    double position[3];
    double acceleration[3];
} Target;

/* Of the masses, for each wave with n_x >= 0. */
typedef struct {
    double real[REACH + 1][WAVES][WAVES];
    double imaginary[REACH + 1][WAVES][WAVES];
} Structure;

typedef struct {
    Structure structure;
    double pulls[TARGETS][3];
} Sums;

/* Each is zero on all ranks but one, so adding their bits gathers them. */
static Status gather_targets(const System *system, Target targets[TARGETS])
{
    const Bodies *host = &system->host;
    Gravity gravity = system->gravity;
    for (int t = 0; t < TARGETS; t++) {
        int64_t index = (int64_t)(scramble(0, (uint64_t)t) % (uint64_t)system->slabs.elements);
        for (int axis = 0; range_holds(host->range, index) && axis < 3; axis++) {
            int64_t at = 3 * (index - host->range.first) + axis;
            targets[t].position[axis] = host->position[at] / gravity.box;
            targets[t].acceleration[axis] =
                host->acceleration[at] * gravity.box * gravity.box / gravity.constant;
        }
    }
    return world_reduce(system->runtime->world, (int64_t *)targets,
                        TARGETS * sizeof *targets / sizeof(int64_t), REDUCE_SUM);
}

static void add_waves(const double x[3], double mass, Structure *structure)
{
    double complex phases[3][WAVES];
    double real[WAVES];
    double imaginary[WAVES];
    for (int axis = 0; axis < 3; axis++) {
        double complex turn = cexp(2 * M_PI * I * x[axis]);
        phases[axis][REACH] = 1;
        for (int n = 1; n <= REACH; n++) {
            phases[axis][REACH + n] = phases[axis][REACH + n - 1] * turn;
            phases[axis][REACH - n] = conj(phases[axis][REACH + n]);
        }
    }
    for (int z = 0; z < WAVES; z++) {
        real[z] = creal(phases[2][z]);
        imaginary[z] = cimag(phases[2][z]);
    }
    for (int n = 0; n <= REACH; n++) {
        for (int y = 0; y < WAVES; y++) {
            double complex both = mass * phases[0][REACH + n] * phases[1][y];
            for (int z = 0; z < WAVES; z++) {
                structure->real[n][y][z] += creal(both) * real[z] - cimag(both) * imaginary[z];
                structure->imaginary[n][y][z] += creal(both) * imaginary[z] + cimag(both) * real[z];
            }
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

static void pull_of_waves(const Structure *structure, const Target *target, double pull[3])
{
    for (int wave = 0; wave < (REACH + 1) * WAVES * WAVES; wave++) {
        int at[3] = {wave / (WAVES * WAVES), wave / WAVES % WAVES, wave % WAVES};
        int n[3] = {at[0], at[1] - REACH, at[2] - REACH};
        double squared = 0;
        double phase = 0;
        for (int axis = 0; axis < 3; axis++) {
            squared += n[axis] * n[axis];
            phase += 2 * M_PI * n[axis] * target->position[axis];
        }
        double lead = structure->imaginary[at[0]][at[1]][at[2]] * cos(phase) -
                      structure->real[at[0]][at[1]][at[2]] * sin(phase);
        double weight = (n[0] ? 4 : 2) * exp(-squared * pow(M_PI / ALPHA, 2)) / fmax(squared, 1);
        for (int axis = 0; axis < 3; axis++) {
            pull[axis] += weight * lead * n[axis];
        }
    }
}

static void sum_own_bodies(const System *system, const Target targets[TARGETS],
                           ExactSum pulls[TARGETS][3])
{
    const Bodies *host = &system->host;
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
