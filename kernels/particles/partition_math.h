/* Where a position lies in a Partition. */
#pragma once

#include "kernels/particles/partition.h"

/* Into [0, box). NaN stays. */
FORMULA double box_wrap(double x, double box)
{
    if (x >= 0 && x < box) {
        return x;
    }
    x = fmod(x, box);
    x = x < 0 ? x + box : x;
    return x >= box ? 0 : x;
}

FORMULA int grid_cell(const CellGrid *grid, double x)
{
    int cell = (int)(x * grid->cells_per_length);
    return cell < grid->side ? cell : grid->side - 1;
}

/* From 0 to 1. */
FORMULA double grid_within(const CellGrid *grid, double x)
{
    return x * grid->cells_per_length - grid_cell(grid, x);
}

/* The method of Skilling (2004): undo each level's turn in the bits below it, then decode the
 * interleaved bits as a Gray code. Overwrites `at`. */
FORMULA uint64_t hilbert_place(uint32_t at[3], int levels)
{
    uint64_t place = 0;
    for (int level = levels - 1; level >= 0; level--) {
        uint32_t below = (1U << level) - 1;
        uint32_t octant = 0;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            uint32_t bit = at[axis] >> level & 1;
            uint32_t swapped = (at[0] ^ at[axis]) & below & (bit - 1);
            at[0] ^= swapped | (below & -bit);
            at[axis] ^= swapped;
            octant = octant << 1 | bit;
        }
        place = place << 3 | octant;
    }
    for (int shift = 1; shift < 64; shift *= 2) {
        place ^= place >> shift;
    }
    return place;
}

/* The place along the curve through a position's cell, to this many bits: at most 63. */
FORMULA uint64_t grid_place(const CellGrid *grid, const double position[3], int bits)
{
    int levels = (bits + 2) / 3;
    uint32_t last = (1U << levels) - 1;
    uint32_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t fine = (uint32_t)(grid_within(grid, position[axis]) * (last + 1));
        at[axis] = fine < last ? fine : last;
    }
    return hilbert_place(at, levels) >> (3 * levels - bits);
}

typedef struct {
    int32_t column;
    int depth; /* the z of its cell, from the column's first */
} ColumnCell;

FORMULA ColumnCell column_cell(const Partition *partition, const double position[3])
{
    const CellGrid *grid = &partition->grid;
    int tile = 0;
    int within[3];
    for (int axis = 0; axis < 3; axis++) {
        int cell = grid_cell(grid, position[axis]);
        int along = cell / grid->width;
        tile = tile * grid->tiles + along;
        within[axis] = cell - along * grid->width;
    }
    ColumnCell found = {partition->columns.tile_place[tile] * grid_tile_columns(grid) +
                            partition->columns.column_place[within[0] * grid->width + within[1]],
                        within[2]};
    return found;
}

/* The last of `count` ascending starts that is not past `index`. */
FORMULA int32_t run_holding(const int32_t *starts, int32_t count, int32_t index)
{
    int32_t low = 0;
    for (int32_t high = count; high - low > 1;) {
        int32_t middle = low + (high - low) / 2;
        if (starts[middle] <= index) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

FORMULA int column_owner(const ColumnCuts *columns, int32_t column)
{
    int64_t own = column - columns->own.first;
    return own >= 0 && own < columns->own.count
               ? columns->rank
               : run_holding(columns->cuts, columns->ranks, column);
}

/* The place along a subgrid's curve, followed `finer` levels below its entries. Every operation but
 * the first product is exact. */
FORMULA uint64_t decomposition_place(const Decomposition *decomposition, int subgrid,
                                     const double position[3], int finer)
{
    int levels = decomposition->subgrid[subgrid].levels + finer;
    double steps_per_length =
        decomposition->subgrid[subgrid].entries_per_length * power_of_two(finer);
    uint32_t at[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        double step = floor(position[axis] * steps_per_length);
        at[axis] = (uint32_t)(step - floor(step * power_of_two(-levels)) * power_of_two(levels));
        at[axis] ^= (uint32_t)(subgrid == 0) << (levels - 1);
    }
    return hilbert_place(at, levels);
}

typedef struct {
    int subgrid;
    int32_t entry; /* its index */
} SubgridPlace;

/* Follows the entries down to a domain cell, or to a subgrid from `first_unread` on. */
FORMULA SubgridPlace decomposition_locate(const Decomposition *decomposition, int first_unread,
                                          const double position[3])
{
    for (int subgrid = 0;;) {
        SubgridPlace found = {
            subgrid, decomposition->subgrid[subgrid].first +
                         (int32_t)decomposition_place(decomposition, subgrid, position, 0)};
        if (subgrid >= first_unread || decomposition->entry[found.entry] >= 0) {
            return found;
        }
        subgrid = -decomposition->entry[found.entry];
    }
}

/* A domain cell's curve is a segment of its subgrid's, so it has no jump. */
FORMULA uint64_t decomposition_key(const Decomposition *decomposition, const double position[3],
                                   int64_t index, double mass)
{
    SubgridPlace found = decomposition_locate(decomposition, decomposition->subgrids, position);
    int32_t entry = decomposition->entry[found.entry];
    int kind = decomposition->kind_of_type[softening_type(&decomposition->softenings, index)];
    kind += mass == 0 ? decomposition->first_massless_kind : 0;
    int cell = (entry >> SPAN_BITS) * decomposition->kinds + kind;
    uint64_t place =
        decomposition_place(decomposition, found.subgrid, position, CELL_CURVE_LEVELS) >>
        (entry & ((1 << SPAN_BITS) - 1));
    return (uint64_t)cell << 3 * CELL_CURVE_LEVELS |
           (place & (((uint64_t)1 << 3 * CELL_CURVE_LEVELS) - 1));
}
