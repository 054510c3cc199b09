#include "sparse/ghost_columns.h"

#include <stdlib.h>

Status ghost_columns_find(const CsrMatrix *csr, GhostColumns *ghosts)
{
    int64_t low = csr->column_layout.elements;
    int64_t end = 0;
#pragma omp parallel for num_threads(csr_threads(csr)) reduction(min : low) reduction(max : end)
    for (int64_t e = 0; e < csr->entries.count; e++) {
        low = size_min(low, csr->columns[e]);
        end = size_max(end, csr->columns[e] + 1);
    }
    *ghosts = (GhostColumns){.span = {low, size_max(0, end - low)}};
    int64_t words = size_divide_up(ghosts->span.count, 64);
    TRY(ALLOCATE(ghosts->bits, words));
    TRY(ALLOCATE(ghosts->before, words));
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t e = 0; e < csr->entries.count; e++) {
        if (!range_holds(csr->own_columns, csr->columns[e])) {
            uint64_t at = (uint64_t)(csr->columns[e] - low);
#pragma omp atomic
            ghosts->bits[at / 64] |= (uint64_t)1 << at % 64;
        }
    }
    for (int64_t word = 0; word < words; word++) {
        ghosts->before[word] = (int32_t)ghosts->count;
        ghosts->count += __builtin_popcountll(ghosts->bits[word]);
    }
    return OK;
}

void ghost_columns_free(GhostColumns *ghosts)
{
    free(ghosts->bits);
    free(ghosts->before);
}

void ghost_columns_by_owner(const GhostColumns *ghosts, Slabs column_layout, int64_t *counts,
                            int32_t *indices)
{
    int owner = 0;
    Range owned = slabs_elements(column_layout, owner);
    for (int64_t word = 0; word * 64 < ghosts->span.count; word++) {
        for (uint64_t bits = ghosts->bits[word]; bits; bits &= bits - 1) {
            int64_t column = ghosts->span.first + word * 64 + __builtin_ctzll(bits);
            while (column >= range_end(owned)) {
                owned = slabs_elements(column_layout, ++owner);
            }
            counts[owner]++;
            if (indices) {
                *indices++ = (int32_t)(column - owned.first);
            }
        }
    }
}
