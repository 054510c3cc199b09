/* The levels of smoothed aggregation multigrid (Vanek, Mandel and Brezina 1996), built on the
 * devices. They depend on the matrix alone, and not on its slabs. */
#pragma once

#include "sparse/multigrid/smoother.h"
#include "sparse/near_null.h"
#include "sparse/precondition/preconditioner.h"

/* The finest has no `a`, as the solver has its own copy. The last has no P and no R. Those are
 * in single precision. The matrices are not: rounding would hide a stiff region's weak couplings.
 */
typedef struct {
    Partition rows;
    DeviceMatrix a;
    bool is_inverted; /* `a` has become its inverse, so there is no smoother */
    Smoother smoother;
    DeviceMatrix p; /* from the next level */
    DeviceMatrix r; /* its transpose */
} Level;

/* Start it zeroed, and call hierarchy_free afterwards, also after a failure. */
typedef struct {
    bool is_symmetric;
    LevelSizes sizes;
    Level levels[LEVEL_LIMIT];
    Memory memory;
} Hierarchy;

/* Every rank repeats the work of a level with at most this many entries, as that is quicker than
 * its exchanges. The number changes no bit of the result. */
enum { REPLICATED_ENTRIES = 1 << 17 };

Status hierarchy_create(const Setup *setup, const MatrixAnalysis *matrix, NearNullSpace near_null,
                        int64_t replicated_entries, Hierarchy *hierarchy);
void hierarchy_free(Hierarchy *hierarchy);
