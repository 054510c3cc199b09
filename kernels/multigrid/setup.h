/* The kernels of multigrid's set-up. Each is a formula NAME_at that one thread applies to one
 * element, on either device. What it returns is added to a tally. They declare no accesses to the
 * check device, as none of them runs beside an exchange. */
#pragma once

#include "kernels/multigrid/matrix_math.h"
#include "kernels/multigrid/product_math.h"
#include "kernels/multigrid/prolongator_math.h"
#include "kernels/multigrid/smoother_math.h"

/* The name, the arguments, and about how many entries one element touches. */
#define EACH_SETUP_KERNEL(EACH)                                                                    \
    EACH(localize, Localize, 1)                                                                    \
    EACH(renumber, Renumber, 1)                                                                    \
    EACH(incidence_ghosts, Incidence, 1)                                                           \
    EACH(incidence_fill, Incidence, 1)                                                             \
    EACH(export_rows, Export, 8)                                                                   \
    EACH(transpose_leaving, Transpose, 8)                                                          \
    EACH(transpose, Transpose, 8)                                                                  \
    EACH(sort_rows, DeviceCsr, 64)                                                                 \
    EACH(round_values, DeviceCsr, 1)                                                               \
    EACH(boundary_tiles, BoundaryTiles, 1)                                                         \
    EACH(product_work, Product, 8)                                                                 \
    EACH(product, Product, 8192)                                                                   \
    EACH(strongest, Independence, 8)                                                               \
    EACH(links, Independence, 8)                                                                   \
    EACH(nearby, Independence, 4)                                                                  \
    EACH(decide, Independence, 4)                                                                  \
    EACH(mark_roots, Joining, 1)                                                                   \
    EACH(number_roots, Joining, 1)                                                                 \
    EACH(join, Joining, 4)                                                                         \
    EACH(node_weights, NodeWeights, 8)                                                             \
    EACH(tentative, Tentative, 512)                                                                \
    EACH(jacobi_operator, JacobiOperator, 8)                                                       \
    EACH(filtered_operator, JacobiOperator, 8)                                                     \
    EACH(magnitudes, Magnitudes, 64)                                                               \
    EACH(diagonal, Diagonal, 8)                                                                    \
    EACH(scaled_bound, Diagonal, 8)                                                                \
    EACH(undominated, DeviceCsr, 8)                                                                \
    EACH(lanczos_start, Lanczos, 1)                                                                \
    EACH(lanczos_multiply, Lanczos, 8)                                                             \
    EACH(lanczos_subtract, Lanczos, 1)

/* Replaces each value by the sum of those before it. */
typedef struct {
    int64_t count;
    int64_t *values;
    void *scratch;
} PrefixSum;

static inline int64_t prefix_sum_scratch_bytes(int64_t count)
{
    return count / 16 + 8192;
}
