#include "nbody/gravity/treepm/split.h"

#include "base/quadrature.h"
#include "kernels/treepm/modes_math.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_USUAL_MESH = 32,
    TILE_POINTS = 128, /* with its margin, such a tile stays in a GPU's cache */
    TAPER_TERMS = 32,
};

/* Its inverse cube must fit a float. */
static const double LEAST_SOFTENING = 1e-10;

/* The next multiple of 4 that is quick to transform. */
static int quick_side(int least)
{
    int side = (int)size_round_up(least, 4);
    while (!size_is_smooth(side)) {
        side += 4;
    }
    return side;
}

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
    return quick_side((int)size_min(least, MOST_MESH));
}

/* These four are fits to errors measured against Ewald sums; see docs/reference/performance.md. */
static double points_per_cell(double accuracy)
{
    return fmax(4, 4.6 * pow(3e-3 / accuracy, 0.28));
}

static int margin_for(double accuracy)
{
    return (int)fmax(3, ceil(3 * pow(3e-3 / accuracy, 0.27) - 0.2));
}

/* Where bodies are sparse, as around a zoom, even a nearest neighbour pulls through the coarse
 * mesh. */
static int sparse_margin(double bodies_per_cell)
{
    return bodies_per_cell < 0.5 ? 2 : bodies_per_cell < 3 ? 1 : 0;
}

/* Where all cells are crowded, their pulls nearly cancel, and the errors weigh more. */
static double opening(double accuracy, double bodies_per_cell)
{
    return 0.35 * pow(accuracy / 3e-3, 0.25) * pow(fmin(1, CROWDED / bodies_per_cell), 0.3);
}

/* Up to the size of one tile with its margin, a mesh has one level. */
MeshLevels split_levels(Gravity gravity, double weighted_bodies)
{
    const double tolerated = 0.25; /* the part of a cell that a tile may be too narrow by */
    double wanted = points_per_cell(gravity.accuracy);
    int margin = margin_for(gravity.accuracy);
    double widest = fmax(TILE_POINTS, 3 * margin * wanted);
    int tiles = gravity.mesh > 1.25 * widest ? (int)ceil(gravity.mesh / widest) : 1;
    int width = (int)fmax(1, gravity.mesh / wanted / tiles + (tiles > 1 ? tolerated : 0));
    int side = tiles * width;
    MeshLevels levels = {.grid = {gravity.box, side / gravity.box, side, tiles, width},
                         .mesh = gravity.mesh,
                         .points_per_cell = (double)gravity.mesh / side};
    if (tiles > 1) {
        margin += sparse_margin(weighted_bodies / pow(side, 3));
        levels.margin = margin;
        levels.tile_side = quick_side((int)((width + 2 * margin) * levels.points_per_cell) + 4);
    }
    return levels;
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

/* Within its reach, the far part of Plummer's potential is the Taylor series of that about the
 * reach, with each term tapered. */
typedef struct {
    double reach;
    double softening;
    double taper[TAPER_TERMS];
} Cutoff;

static Cutoff cell_cutoff(double softening)
{
    Cutoff cutoff = {1, softening, {0}};
    for (int order = 0; order <= SPLIT_TERMS; order++) {
        cutoff.taper[order] = 1;
    }
    return cutoff;
}

/* The potential of a Kaiser-Bessel ball, which has little that the coarse mesh would miss. The
 * series up to order n is that of a density (1 - r^2)^(n - 1), and the ball is a sum of those. */
static Cutoff margin_cutoff(const ForceSplit *split)
{
    Cutoff cutoff = {split->levels.margin, split->softening, {0, 1}};
    double shape = 7.9 + 5.5 * log(cutoff.reach / 3);
    for (int n = 1; n + 1 < TAPER_TERMS; n++) {
        cutoff.taper[n + 1] = cutoff.taper[n] * shape * shape / (4 * n * (n + 1.5));
    }
    for (int n = TAPER_TERMS - 2; n >= 0; n--) {
        cutoff.taper[n] += cutoff.taper[n + 1];
    }
    for (int n = TAPER_TERMS - 1; n >= 0; n--) {
        cutoff.taper[n] /= cutoff.taper[0];
    }
    return cutoff;
}

/* These two are without their sign. */
static double far_potential(const Cutoff *cutoff, double r)
{
    double end = pow(cutoff->reach, 2) + pow(cutoff->softening, 2);
    double term = 1 / sqrt(end);
    double sum = 0;
    for (int order = 0; order < TAPER_TERMS; order++) {
        sum += cutoff->taper[order] * term;
        term *= (pow(cutoff->reach, 2) - r * r) / end * (2 * order + 1.0) / (2 * order + 2);
    }
    return sum;
}

static double near_potential(const Cutoff *cutoff, double r)
{
    return 1 / hypot(r, cutoff->softening) - far_potential(cutoff, r);
}

/* Adds the near part's Fourier transform, for `count` wave numbers from 0. The integral is over the
 * square root of r, which puts more points where softening bends the potential. */
static void add_near_transform(const Cutoff *cutoff, double factor, double wave_step, int count,
                               double *transform)
{
    int intervals = 512 * (int)cutoff->reach;
    for (int i = 1; i <= intervals; i++) {
        double root = (double)i / intervals;
        double r = cutoff->reach * root * root;
        double shell = factor * simpson_weight(i, intervals) / intervals * 2 * cutoff->reach *
                       root * 4 * M_PI * r * r * near_potential(cutoff, r);
        transform[0] += shell;

        /* Turning a unit vector gives each sine several times as quickly as a call. */
        double angle = wave_step * r;
        double turn[2] = {cos(angle), sin(angle)};
        double cosine = 1;
        double sine = 0;
        for (int k = 1; k < count; k++) {
            double next = cosine * turn[0] - sine * turn[1];
            sine = sine * turn[0] + cosine * turn[1];
            cosine = next;
            transform[k] += shell * sine / (k * angle);
        }
    }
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

/* The transform of the density that has the far potential, for `count` wave numbers from 0. */
static void far_source(const Cutoff *cutoff, double wave_step, int count, double *source)
{
    memset(source, 0, (size_t)count * sizeof *source);
    add_near_transform(cutoff, 1 / (4 * M_PI), wave_step, count, source);
    source[0] = 1;
    for (int k = 1; k < count; k++) {
        double wave = k * wave_step;
        source[k] = plummer_source(wave * cutoff->softening) - wave * wave * source[k];
    }
}

double fine_aliases(int index, int side)
{
    double squared = pow(sin(M_PI * index / side), 2);
    return 1 - squared + 2.0 / 15 * squared * squared;
}

Wave fine_wave(int index, int side)
{
    double wave = 2 * M_PI * (2 * index > side ? index - side : index) / side;
    double cloud = index ? pow(sin(wave / 2) / (wave / 2), 3) : 1;
    double difference = 2 * index == side ? 0 : (8 * sin(wave) - sin(2 * wave)) / 6;
    return (Wave){(float)wave, (float)(wave * difference), (float)(difference * difference),
                  (float)pow(cloud / fine_aliases(index, side), 2)};
}

/* The influence function is optimal for forces, and makes a body's own potential too deep, by 0.4%
 * at the usual accuracy. This is that excess, averaged over the body's places between the mesh's
 * points: an integral over an octant of the mesh's waves, by the midpoint rule. */
static double own_potential_excess(const Cutoff *cutoff, double points_per_cell)
{
    enum { WAVES = 16, INTERVALS = 128 };
    double source[INTERVALS + 1];
    far_source(cutoff, LONGEST_WAVE / INTERVALS * points_per_cell, COUNT_OF(source), source);
    Wave waves[WAVES];
    double aliases[WAVES];
    for (int k = 0; k < WAVES; k++) {
        waves[k] = fine_wave(2 * k + 1, 4 * WAVES);
        aliases[k] = fine_aliases(2 * k + 1, 4 * WAVES);
    }
    double sum = 0;
    for (int k = 0; k < WAVES * WAVES * WAVES; k++) {
        int index[3] = {k / WAVES / WAVES, k / WAVES % WAVES, k % WAVES};
        Influence influence = influence_at(waves, index);
        double gain = influence.gain * aliases[index[0]] * aliases[index[1]] * aliases[index[2]];
        long nearest = lround(sqrt((double)influence.squared) * INTERVALS / LONGEST_WAVE);
        sum += source[nearest] / influence.squared * (gain - 1);
    }
    return 4 * M_PI * points_per_cell * sum / pow(WAVES, 3);
}

/* The bodies in a cell of the mean density; in a zoom, of the finest. Light tracers among heavy
 * bodies never fill a cell so, and are not worth more than a bounded cost. */
static double crowding(BodyCounts counts, CellGrid grid)
{
    double cells = pow(grid.side, 3);
    return fmax((double)counts.massive / cells, fmin(counts.fine / cells, 32 * CROWDED));
}

static float half_squared(const Softenings *softenings, int type, CellGrid grid)
{
    return (float)softening_pair_squared(softenings->length[type] * grid.cells_per_length, 0);
}

static PointTags tags_for(const Softenings *softenings, CellGrid grid)
{
    PointTags tags = {.softenings = *softenings};
    float last = -1;
    for (int kind = 0; kind <= SOFTENING_TYPES; kind++) {
        float next = INFINITY;
        for (int type = 0; type < SOFTENING_TYPES; type++) {
            float own = half_squared(softenings, type, grid);
            if (softening_has_bodies(softenings, type) && own > last) {
                next = fminf(next, own);
                tags.of_type[type] = kind * TAG_STEPS;
            }
        }
        tags.table.kinds += next < INFINITY;
        tags.table.half_squared[kind] = last = next < INFINITY ? next : last;
    }
    return tags;
}

/* A shorter length would leave no digits to a potential, from which the body's own is taken. */
Status split_check_softenings(Gravity gravity)
{
    const double shortest = 1e-6;
    const double widest = 0.3;
    const Softenings *softenings = &gravity.softenings;
    double cell = 1 / split_levels(gravity, 1).grid.cells_per_length;
    for (int type = 0; softenings_differ(softenings) && type < SOFTENING_TYPES; type++) {
        double length = softenings->length[type];
        if (softening_has_bodies(softenings, type) && length < shortest * cell) {
            return bad_input("the softening of type %d is %g, but with lengths by type in this box "
                             "each must be at least %.2g",
                             type, length, shortest * cell);
        }
        if (softening_has_bodies(softenings, type) &&
            length > hypot(gravity.softening, widest * cell)) {
            return bad_input("the softening of type %d is %g, but with a mesh of %d the lengths by "
                             "type can reach only %.3g; give a shorter one, or a smaller --mesh",
                             type, length, gravity.mesh, hypot(gravity.softening, widest * cell));
        }
    }
    return OK;
}

ForceSplit split_make(Gravity gravity, BodyCounts counts)
{
    ForceSplit split = {.levels = split_levels(gravity, counts.weighted)};
    CellGrid grid = split.levels.grid;
    split.softening = fmax(LEAST_SOFTENING, gravity.softening * grid.cells_per_length);
    double squared = split.softening * split.softening;
    Cutoff cutoff = cell_cutoff(split.softening);
    split.self =
        far_potential(&cutoff, 0) + own_potential_excess(&cutoff, split.levels.points_per_cell);
    add_near_transform(&cutoff, pow(grid.side, -3), 0, 1, &split.background);

    split.tags = tags_for(&gravity.softenings, grid);
    split.law = (PairLaw){
        .tags = split.tags.table,
        .softening_squared = (float)squared,
        .reach_squared = (float)(1 + squared),
        .contact = gravity.softening > 0 ? (float)-near_potential(&cutoff, 0) : -INFINITY,
        .opening_squared = (float)pow(opening(gravity.accuracy, crowding(counts, grid)), 2),
        .core_squared = gravity.softening > 0 ? (float)(0.1 * gravity.accuracy * squared) : 0,
    };
    double terms[SPLIT_TERMS + 1] = {0};
    expand_potential(1 + squared, terms);
    for (int power = 0; power <= SPLIT_TERMS; power++) {
        split.law.potential[power] = (float)terms[power];
        if (power > 0) {
            split.law.force[power - 1] = (float)(-2 * power * terms[power]);
        }
    }
    return split;
}

void split_global_source(const ForceSplit *split, float table[RADIAL_INTERVALS + 1])
{
    const MeshLevels *levels = &split->levels;
    int side = levels_global_side(levels);
    double per_cell = (double)side / levels->grid.side;
    double step = LONGEST_WAVE / RADIAL_INTERVALS * per_cell;
    double scale = -4 * M_PI / (pow(levels->grid.side, 3) * pow(side, 3) * pow(per_cell, 2));
    double source[RADIAL_INTERVALS + 1];
    Cutoff cutoff = levels->margin > 0 ? margin_cutoff(split) : cell_cutoff(split->softening);
    far_source(&cutoff, step, COUNT_OF(source), source);
    for (int k = 0; k <= RADIAL_INTERVALS; k++) {
        table[k] = (float)(scale * source[k]);
    }
}

void split_tile_potential(const ForceSplit *split, float table[RADIAL_INTERVALS + 1])
{
    const MeshLevels *levels = &split->levels;
    double step = LONGEST_WAVE / RADIAL_INTERVALS * levels->points_per_cell;
    double scale = -1 / (pow(levels->grid.side, 3) * pow(levels->tile_side, 3));
    double between[RADIAL_INTERVALS + 1] = {0};
    Cutoff outer = margin_cutoff(split);
    Cutoff inner = cell_cutoff(split->softening);
    add_near_transform(&outer, scale, step, COUNT_OF(between), between);
    add_near_transform(&inner, -scale, step, COUNT_OF(between), between);
    for (int k = 0; k <= RADIAL_INTERVALS; k++) {
        table[k] = (float)between[k];
    }
}
