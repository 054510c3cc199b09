#include "nbody/gravity/treepm/coarse.h"

#include "base/quadrature.h"
#include "kernels/treepm/table.h"

#include <stdlib.h>

/* I0(shape sqrt(1 - u^2)), by its series. */
static double kaiser_bessel(double shape, double u)
{
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= shape * shape * (1 - u * u) / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* A wider margin leaves longer waves, for which narrower windows do better. Both shapes are fits to
 * the errors of the coarse force. */
static double shape_for(const MeshLevels *levels, double at_usual_margin)
{
    return fmin(at_usual_margin + levels->margin - 3, 13);
}

/* In cells. With a cloud round its centre, it just covers WINDOW points. */
static double half_width(const MeshLevels *levels)
{
    return WINDOW / 2.0 - (ASSIGN_REACH + 0.5) / levels->points_per_cell;
}

static double window_at(const MeshLevels *levels, double cells)
{
    double u = cells / half_width(levels);
    return fabs(u) < 1 ? kaiser_bessel(shape_for(levels, 10.5), u) - 1 : 0;
}

RestrictWeights coarse_shares(const MeshLevels *levels, int point, int first, double factor)
{
    double cells = (point + MESH_OFFSET) / levels->points_per_cell;
    double all = 0;
    for (int k = 0; k < WINDOW; k++) {
        all += window_at(levels, cells - floor(cells) + WINDOW_BEFORE - k);
    }
    RestrictWeights shares;
    for (int k = 0; k < RESTRICTED_AT_ONCE; k++) {
        shares.of[k] = (float)(factor * window_at(levels, cells - (first + k)) / all);
    }
    return shares;
}

static double stencil_at(const MeshLevels *levels, int apart)
{
    double shape = shape_for(levels, 9);
    return (apart % 2 ? 1.0 : -1.0) / apart *
           kaiser_bessel(shape, (double)apart / (DIFFERENCE_REACH + 1)) / kaiser_bessel(shape, 0);
}

/* The squared Fourier transform of a cloud under the window. */
static double smoothing(const MeshLevels *levels, double wave)
{
    enum { INTERVALS = 64 };
    double sum = 0;
    double all = 0;
    for (int i = 0; i <= INTERVALS; i++) {
        double cells = half_width(levels) * i / INTERVALS;
        double share = simpson_weight(i, INTERVALS) * window_at(levels, cells);
        sum += share * cos(wave * cells);
        all += share;
    }
    double fine = wave / levels->points_per_cell / 2;
    return pow(sum / all * (fine != 0 ? pow(sin(fine) / fine, 3) : 1), 2);
}

Wave coarse_wave(const MeshLevels *levels, int index)
{
    int side = levels->grid.side;
    double wave = 2 * M_PI * (2 * index > side ? index - side : index) / side;
    double difference = 0;
    for (int apart = 1; 2 * index != side && apart <= DIFFERENCE_REACH; apart++) {
        difference += 2 * stencil_at(levels, apart) * sin(apart * wave);
    }
    double own = smoothing(levels, wave);
    double all = own + smoothing(levels, wave - 2 * M_PI) + smoothing(levels, wave + 2 * M_PI);
    return (Wave){(float)wave, (float)(wave * difference), (float)(difference * difference),
                  (float)(own / (all * all))};
}

static int weight_count(const MeshLevels *levels)
{
    return levels->grid.side * footprint(levels->points_per_cell, 1, ASSIGN_REACH);
}

static Field4 *borrow_fields(Memory *memory, Arena *arena, const MeshLevels *levels, double tiles,
                             CoarseLevel *coarse)
{
    return memory_borrow(memory, arena, tiles * pow(field_cube_side(levels->grid.width), 3),
                         sizeof(Field4), &coarse->fields);
}

void coarse_count_memory(Memory *memory, Arena *arena, const MeshLevels *levels, double tiles)
{
    CoarseLevel coarse = {0};
    MEMORY_TAKE(memory, coarse.weights, weight_count(levels));
    borrow_fields(memory, arena, levels, tiles, &coarse);
}

Status coarse_create(const HeldCells *cells, const MeshLevels *levels, CoarseLevel *coarse)
{
    *coarse = (CoarseLevel){.cells = cells, .levels = levels};
    const SortedParticles *sorted = cells->domain->sorted;
    int count = weight_count(levels);
    int each = count / levels->grid.side;
    MEMORY_TAKE(sorted->memory, coarse->weights, count);
    TRY(memory_check(sorted->memory));
    RestrictWeights *weights;
    TRY(ALLOCATE(weights, count));
    for (int k = 0; k < count; k++) {
        int cell = k / each;
        int first = mesh_nearest(mesh_coordinate(levels->points_per_cell, cell)) - ASSIGN_REACH;
        weights[k] = coarse_shares(levels, first + k % each, cell - WINDOW_BEFORE, 1);
    }
    Status status =
        runtime_copy(sorted->runtime, coarse->weights, weights, BYTES_OF(*weights, count));
    free(weights);
    return status;
}

Status coarse_add_forces(CoarseLevel *coarse, const float *cubes)
{
    const MeshLevels *levels = coarse->levels;
    const CellMap *map = &coarse->cells->map;
    SortedParticles *sorted = coarse->cells->domain->sorted;
    Stream *compute = sorted->runtime->compute;
    Field4 *fields = borrow_fields(sorted->memory, &sorted->arena, levels, map->tiles, coarse);
    TRY(memory_check(sorted->memory));
    CoarseDifferences differences = {map->tiles, map->width, {0}, cubes, fields};
    for (int k = 0; k < DIFFERENCE_REACH; k++) {
        differences.stencil[k] = (float)stencil_at(levels, k + 1);
    }
    CoarseGather gather = {*map, levels->points_per_cell, coarse->weights, fields,
                           sorted->forces.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "gather"));
    TRY(treepm_kernels(compute->device).coarse_differences(compute, &differences));
    TRY(treepm_kernels(compute->device).coarse_gather(compute, &gather));
    return span_end(compute);
}
