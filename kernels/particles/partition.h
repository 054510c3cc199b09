/* How space is cut into the parts that ranks take in runs: the planes of a periodic box, or the
 * domain cells of open space. A particle's key is its cell's number, followed by its place along a
 * Hilbert curve through the cell. */
#pragma once

#include "kernels/particles/softening.h"

/* A box of cubic cells, numbered with z fastest. A column is the cells of one x and y, and a plane
 * those of one x. */
typedef struct {
    double box;
    double cells_per_length;
    int side;   /* in cells */
    int levels; /* of the curve: three bits each */
} CellGrid;

static inline int bits_to_hold(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1);
}

static inline int grid_key_bits(CellGrid grid)
{
    return bits_to_hold((uint64_t)grid.side * (uint64_t)grid.side * (uint64_t)grid.side) +
           3 * grid.levels;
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

typedef enum { PARTITION_DOMAIN_CELLS, PARTITION_PLANES } PartitionKind;

typedef struct {
    PartitionKind kind;
    CellGrid grid;               /* of planes */
    Decomposition decomposition; /* of domain cells */
} Partition;

FORMULA bool partition_is_periodic(const Partition *partition)
{
    return partition->kind == PARTITION_PLANES;
}

static inline int64_t partition_parts(const Partition *partition)
{
    return partition_is_periodic(partition) ? partition->grid.side
                                            : partition->decomposition.domain_cells;
}

FORMULA int64_t partition_part_cells(const Partition *partition)
{
    int64_t side = partition->grid.side;
    return partition_is_periodic(partition) ? side * side : partition->decomposition.kinds;
}

FORMULA int partition_curve_bits(const Partition *partition)
{
    return 3 * (partition_is_periodic(partition) ? partition->grid.levels : CELL_CURVE_LEVELS);
}

/* A histogram has a count for each plane, or in open space for each exponent of a double; and then
 * one for the particles that are not finite. */
FORMULA int histogram_bins(const Partition *partition)
{
    return partition_is_periodic(partition) ? partition->grid.side : EXPONENT_BINS;
}
