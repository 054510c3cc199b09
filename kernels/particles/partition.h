/* How space is cut into the parts that ranks take in runs: the columns of a periodic box, or the
 * domain cells of open space. Particles are sorted by their cell, and then by their place along a
 * Hilbert curve through it. */
#pragma once

#include "base/sizes.h"
#include "kernels/particles/softening.h"

/* A box of cubic tiles, each of cubic cells. A column is the cells of one x and y in one tile. */
typedef struct {
    double box;
    double cells_per_length;
    int side;  /* in cells */
    int tiles; /* along a side */
    int width; /* of a tile, in cells */
} CellGrid;

FORMULA int grid_tile_columns(const CellGrid *grid)
{
    return grid->width * grid->width;
}

FORMULA int grid_tile_count(const CellGrid *grid)
{
    return grid->tiles * grid->tiles * grid->tiles;
}

/* Columns are numbered by their tile's place and then by their own, and each rank has a run. */
typedef struct {
    int ranks;
    int rank;
    Range own;
    const int32_t *cuts;         /* each rank's first column, and the end */
    const int32_t *tile_place;   /* of each tile, with z fastest */
    const int32_t *column_place; /* of each column in a tile, with y fastest */
} ColumnCuts;

static inline int bits_to_hold(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1);
}

/* A cube, cut along a Hilbert curve into 8^levels entries. Its corners are multiples of its side;
 * only the first subgrid is centred on zero instead. All sides differ by powers of two, so a
 * position rounds alike in all of them. */
typedef struct {
    double entries_per_length;
    int32_t levels;
    int32_t first; /* of its entries */
} Subgrid;

enum {
    SUBGRID_LEVELS = 5,     /* at most */
    CELL_CURVE_LEVELS = 14, /* of the curve through a domain cell */
    CELL_CURVE_BITS = 3 * CELL_CURVE_LEVELS,
    SPAN_BITS = 4,
    EXPONENT_BINS = 2047, /* of finite doubles */
};

/* The domain decomposition of open space, as nested subgrids. An entry that is not negative
 * belongs to a domain cell of 2^span entries, and holds that cell's number followed by the span.
 * A negative one is minus the number of the subgrid that refines it.
 *
 * A domain cell has one cell for each kind of particle: a kind is the types that share a
 * softening. Massless particles have kinds of their own, which follow the others. */
typedef struct {
    int subgrids;    /* that there is room for, */
    int32_t entries; /* and their entries */
    int32_t domain_cells;
    Subgrid *subgrid;
    int32_t *entry;

    int kinds;
    int kind_of_type[SOFTENING_TYPES];
    int first_massless_kind; /* 0 if all have mass */
    Softenings softenings;
    double inverse_length; /* a power of two: the unit of the sources */
} Decomposition;

typedef enum { PARTITION_DOMAIN_CELLS, PARTITION_COLUMNS } PartitionKind;

typedef struct {
    PartitionKind kind;
    CellGrid grid; /* these two are of columns */
    ColumnCuts columns;
    Decomposition decomposition; /* of domain cells */
} Partition;

FORMULA bool partition_is_periodic(const Partition *partition)
{
    return partition->kind == PARTITION_COLUMNS;
}

/* Particles migrate by parts. A box has too many columns for that, so a rank's run is one part. */
static inline int64_t partition_parts(const Partition *partition)
{
    return partition_is_periodic(partition) ? partition->columns.ranks
                                            : partition->decomposition.domain_cells;
}

/* A histogram has a count for each rank, or in open space for each exponent of a double; and then
 * one for the particles that are not finite. */
FORMULA int histogram_bins(const Partition *partition)
{
    return partition_is_periodic(partition) ? partition->columns.ranks : EXPONENT_BINS;
}
