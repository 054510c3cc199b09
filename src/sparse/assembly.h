/* Builds a CSR matrix from entries in coordinate form (COO), which any rank may add in any order.
 * Each rank keeps its entries until the layouts are known; then they travel once, to their owners.
 *
 * Zeros are dropped, and repeated entries are summed in ascending order of their values. So the
 * matrix does not depend on who added what. */
#pragma once

#include "runtime/items_by_rank.h"
#include "sparse/csr.h"

typedef struct {
    CsrMatrix *csr;
    bool fills; /* else the entries are only counted, which gives the layouts */
    ItemsByRank held;
    int64_t capacity;
} Assembly;

/* Collective, for a matrix whose shape is set. `expected` is a guess at the entries of all ranks.
 * Call assembly_free afterwards, also if this fails. */
Status assembly_begin(World *world, CsrMatrix *csr, int64_t expected, bool fills,
                      Assembly *assembly);
void assembly_free(Assembly *assembly);

/* The entries on their way, as a stage. */
void assembly_count_memory(Memory *counter, double nonzeros);

/* Doubles the room for entries. */
Status assembly_grow(Assembly *assembly);

/* The failure for an entry that is not finite. */
__attribute__((returns_nonnull)) Status assembly_not_finite(MatrixEntry entry);

/* Not collective. The entry must lie within the shape. */
static inline Status assembly_add(Assembly *assembly, MatrixEntry entry)
{
    CsrMatrix *csr = assembly->csr;
    ItemsByRank *held = &assembly->held;
    if (!isfinite(entry.value)) {
        return assembly_not_finite(entry);
    }
    csr->nonzeros_before[(entry.row >> __builtin_ctzll((uint64_t)csr->row_layout.tile)) + 1] +=
        entry.value != 0;
    if (entry.value != 0 && assembly->fills) {
        TRY(held->total < assembly->capacity ? OK : assembly_grow(assembly));
        ((MatrixEntry *)held->items)[held->total++] = entry;
    }
    return OK;
}

/* Collective. `name` is the matrix's, for messages. */
Status assembly_finish(World *world, Assembly *assembly, const char *name);
