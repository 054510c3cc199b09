/* A slab's ghost columns: those in which it has entries, and which other ranks own. They are
 * numbered in ascending order. Nothing here is collective. */
#pragma once

#include "sparse/csr.h"

/* The ghosts among 64 consecutive columns. */
typedef struct {
    int64_t key; /* the first column over 64, plus 1; 0 in an unused slot */
    uint64_t bits;
    int32_t before; /* the ghosts in lower columns */
} GhostWord;

/* A hash table of such words, so that its size does not depend on how far the columns lie apart. */
typedef struct {
    GhostWord *slots;
    int slot_bits;
    int64_t words; /* the slots in use */
    int64_t *columns;
    int64_t count;
} GhostColumns;

/* Start it zeroed, add one ghost at a time or all of a slab's, and sort them. That also refuses too
 * many of them, or of the own columns. Call ghost_columns_free afterwards, also after a failure. */
Status ghost_columns_add(GhostColumns *ghosts, int64_t column);
Status ghost_columns_add_all(GhostColumns *ghosts, const CsrMatrix *csr);
Status ghost_columns_sort(GhostColumns *ghosts, int64_t own_columns);

/* All of that for a slab. */
Status ghost_columns_find(const CsrMatrix *csr, GhostColumns *ghosts);
void ghost_columns_free(GhostColumns *ghosts);

/* The ghosts from number `first` on that have its owner. Returns that rank. */
int ghost_columns_of_owner(const GhostColumns *ghosts, Slabs column_layout, int64_t first,
                           Range *numbers);

/* The slot that has a column's word, or would get it. */
static inline GhostWord *ghost_columns_slot(const GhostColumns *ghosts, int64_t column)
{
    int64_t key = (column >> 6) + 1;
    uint64_t slot = (uint64_t)key * 0x9e3779b97f4a7c15U >> (64 - ghosts->slot_bits);
    while (ghosts->slots[slot].key != key && ghosts->slots[slot].key != 0) {
        slot = (slot + 1) & (((uint64_t)1 << ghosts->slot_bits) - 1);
    }
    return &ghosts->slots[slot];
}

static inline int32_t ghost_columns_number(const GhostColumns *ghosts, int64_t column)
{
    const GhostWord *word = ghost_columns_slot(ghosts, column);
    return word->before + __builtin_popcountll(word->bits & (((uint64_t)1 << (column & 63)) - 1));
}
