#include "nbody/gravity/treepm/split.h"

#include "base/quadrature.h"

#include <math.h>

enum { LEAST_USUAL_MESH = 32, MOST_LEVELS = 15 };

/* Its inverse cube must fit a float. */
static const double LEAST_SOFTENING = 1e-10;

int split_lattice_side(int64_t bodies)
{
    for (int lattices = 1; lattices <= 2; lattices++) {
        int64_t side = llround(cbrt((double)bodies / lattices));
        if (side <= MOST_MESH && lattices * side * side * side == bodies) {
            return (int)side;
        }
    }
    return 0;
}

int split_usual_mesh(int64_t bodies)
{
    int64_t least = size_max(LEAST_USUAL_MESH, llround(2 * cbrt((double)bodies)));
    int lattice = split_lattice_side(bodies);
    if (lattice > 0 && size_round_up(least, lattice) <= MOST_MESH) {
        return (int)size_round_up(least, lattice);
    }
    for (int mesh = (int)size_min(size_round_up(least, 4), MOST_MESH);; mesh += 4) {
        int rest = mesh;
        for (int prime = 2; prime <= 5; prime++) {
            while (rest % prime == 0) {
                rest /= prime;
            }
        }
        if (rest == 1) {
            return mesh;
        }
    }
}

/* Both are fits to errors measured against Ewald sums; see docs/reference/performance.md. */
static double points_per_cell(double accuracy)
{
    return fmax(4, 4.6 * pow(3e-3 / accuracy, 0.28));
}

/* Where all cells are crowded, their pulls nearly cancel, and the errors weigh more. */
static double opening(double accuracy, double bodies_per_cell)
{
    return 0.35 * pow(accuracy / 3e-3, 0.25) * pow(fmin(1, CROWDED / bodies_per_cell), 0.3);
}

CellGrid split_grid(Gravity gravity)
{
    int side = (int)fmax(1, gravity.mesh / points_per_cell(gravity.accuracy));
    CellGrid grid = {gravity.box, side / gravity.box, side, 0};
    grid.levels = (int)size_min(MOST_LEVELS, (64 - grid_key_bits(grid)) / 3);
    return grid;
}

/* Of s^-1/2 about `end`, as powers of s. */
static void expand_potential(double end, double terms[SPLIT_TERMS + 1])
{
    double taylor = 1 / sqrt(end); /* the coefficient of (1 - s / end)^order */
    for (int order = 0; order <= SPLIT_TERMS; order++) {
        double term = taylor;
        for (int power = 0; power <= order; power++) {
            terms[power] += term;
            term *= -(order - power) / ((power + 1) * end);
        }
        taylor *= (2 * order + 1.0) / (2 * order + 2);
    }
}

static double long_potential(const ForceSplit *split, double r)
{
    double s = r * r + split->softening * split->softening;
    double sum = 0;
    for (int power = SPLIT_TERMS; power >= 0; power--) {
        sum = sum * s + split->potential[power];
    }
    return sum;
}

static double short_potential(const ForceSplit *split, double r)
{
    return 1 / hypot(r, split->softening) - long_potential(split, r);
}

ForceSplit split_make(Gravity gravity, int64_t bodies)
{
    ForceSplit split = {.grid = split_grid(gravity), .mesh = gravity.mesh};
    split.softening = fmax(LEAST_SOFTENING, gravity.softening * split.grid.cells_per_length);
    double squared = split.softening * split.softening;
    expand_potential(1 + squared, split.potential);

    split.law = (PairLaw){
        .softening_squared = (float)squared,
        .reach_squared = (float)(1 + squared),
        .contact = gravity.softening > 0 ? (float)-short_potential(&split, 0) : -INFINITY,
        .opening_squared =
            (float)pow(opening(gravity.accuracy, (double)bodies / pow(split.grid.side, 3)), 2),
    };
    for (int power = 0; power <= SPLIT_TERMS; power++) {
        split.law.potential[power] = (float)split.potential[power];
        if (power > 0) {
            split.law.force[power - 1] = (float)(-2 * power * split.potential[power]);
        }
    }
    return split;
}

double split_self_potential(const ForceSplit *split)
{
    return long_potential(split, 0);
}

/* Over the square root of r, which puts more points where softening bends the potential. */
double split_short_transform(const ForceSplit *split, double wave)
{
    enum { INTERVALS = 512 };
    double sum = 0;
    for (int i = 1; i <= INTERVALS; i++) {
        double root = (double)i / INTERVALS;
        double r = root * root;
        double sinc = wave > 0 ? sin(wave * r) / (wave * r) : 1;
        sum += simpson_weight(i, INTERVALS) * 2 * root * r * r * short_potential(split, r) * sinc;
    }
    return 4 * M_PI * sum / INTERVALS;
}

/* The transform of a Plummer sphere is x K1(x). The trapezium rule converges at once on the Bessel
 * function's integral. */
static double plummer_source(double x)
{
    const double step = 0.2;
    double sum = 0;
    for (int i = 0; x * cosh(i * step) < 50; i++) {
        double exponent = x * cosh(i * step);
        sum += (i ? 1 : 0.5) * exponent * exp(-exponent);
    }
    return sum * step;
}

double split_source(const ForceSplit *split, double wave)
{
    return wave > 0 ? plummer_source(wave * split->softening) -
                          wave * wave / (4 * M_PI) * split_short_transform(split, wave)
                    : 1;
}
