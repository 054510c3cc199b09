/* A slab's interior rows, or its boundary rows, on the device in the format of
 * kernels/sparse/spmv.h. A boundary row has an entry in a ghost column. Nothing here is collective.
 */
#pragma once

#include "kernels/sparse/spmv.h"
#include "runtime/memory.h"
#include "sparse/ghost_columns.h"

typedef enum { INTERIOR, BOUNDARY, ROW_KINDS } RowKind;

static inline RowKind row_kind_of(const CsrMatrix *csr, Range entries)
{
    bool is_interior =
        entries.count == 0 || (range_holds(csr->own_columns, csr->columns[entries.first]) &&
                               range_holds(csr->own_columns, csr->columns[range_end(entries) - 1]));
    return is_interior ? INTERIOR : BOUNDARY;
}

typedef struct {
    SparseRows rows;
    SparseSegments segments[SEGMENT_LEVELS];
    double *extras; /* see SparseSource; only boundary rows have the ghosts */
    int64_t extra_count;
    char *storage; /* of all these arrays */
    double bytes;
} DeviceRows;

/* Takes the storage from `memory`. The result must not move. */
Status device_rows_create(Memory *memory, const CsrMatrix *csr, const GhostColumns *ghosts,
                          RowKind kind, DeviceRows *result);

/* For a slab whose rows are all short, and all of one kind. Its image on the host is a stage. */
void device_rows_count_memory(Memory *counter, SlabSize size);
