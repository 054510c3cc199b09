#include "sparse/ghost_columns.h"

#include "sparse/grid/grid_neighbours.h"

#include "base/statistics.h"

#include <stdlib.h>

static int64_t slot_count(const GhostColumns *ghosts)
{
    return (int64_t)1 << ghosts->slot_bits;
}

static Status double_slots(GhostColumns *ghosts)
{
    GhostColumns larger = {
        .slot_bits = ghosts->slot_bits + 1, .words = ghosts->words, .count = ghosts->count};
    TRY(ALLOCATE(larger.slots, slot_count(&larger)));
    for (int64_t slot = 0; ghosts->slots && slot < slot_count(ghosts); slot++) {
        GhostWord word = ghosts->slots[slot];
        if (word.key) {
            *ghost_columns_slot(&larger, 64 * (word.key - 1)) = word;
        }
    }
    free(ghosts->slots);
    *ghosts = larger;
    return OK;
}

/* The table stays at most half full. */
Status ghost_columns_add(GhostColumns *ghosts, int64_t column)
{
    TRY(ghosts->slots ? OK : double_slots(ghosts));
    GhostWord *word = ghost_columns_slot(ghosts, column);
    uint64_t bit = (uint64_t)1 << (column & 63);
    ghosts->words += word->key == 0;
    ghosts->count += !(word->bits & bit);
    word->key = (column >> 6) + 1;
    word->bits |= bit;
    return 2 * ghosts->words > slot_count(ghosts) ? double_slots(ghosts) : OK;
}

/* A row's columns ascend, so its ghosts are at its two ends. */
static Status add_layer(GhostColumns *ghosts, const CsrMatrix *csr, const GridBox *layer)
{
    GridBlock points = {*layer, {0, grid_box_points(layer)}};
    GridBlock brick = {0};
    for (int64_t p = 0; p < points.rows.count; p++) {
        int64_t point[3];
        grid_point_of(&points, p, point);
        brick = grid_box_holds(&brick.box, point) ? brick : grid_brick_of_point(&csr->grid, point);
        int64_t column = grid_row_of(&brick, point);
        TRY(range_holds(csr->own_columns, column) ? OK : ghost_columns_add(ghosts, column));
    }
    return OK;
}

static Status add_neighbours(GhostColumns *ghosts, const CsrMatrix *csr)
{
    GridNeighbours neighbours;
    grid_neighbours_of_run(&csr->grid, csr->rows, &neighbours);
    for (int l = 0; l < neighbours.count; l++) {
        TRY(add_layer(ghosts, csr, &neighbours.layers[l]));
    }
    return OK;
}

Status ghost_columns_add_all(GhostColumns *ghosts, const CsrMatrix *csr)
{
    if (csr_is_implicit(csr)) {
        return add_neighbours(ghosts, csr);
    }
    Range own = csr->own_columns;
    for (int64_t i = 0; own.count < csr->column_layout.elements && i < csr->rows.count; i++) {
        int64_t low = csr->starts[i];
        for (; low < csr->starts[i + 1] && csr->columns[low] < own.first; low++) {
            TRY(ghost_columns_add(ghosts, csr->columns[low]));
        }
        for (int64_t e = csr->starts[i + 1] - 1; e >= low && csr->columns[e] >= range_end(own);
             e--) {
            TRY(ghost_columns_add(ghosts, csr->columns[e]));
        }
    }
    return OK;
}

Status ghost_columns_sort(GhostColumns *ghosts, int64_t own_columns)
{
    int64_t words = ghosts->words;
    int64_t *keys;
    TRY(csr_check_slab(size_max(ghosts->count, own_columns)));
    TRY(ALLOCATE(ghosts->columns, ghosts->count));
    TRY(ALLOCATE(keys, words));
    for (int64_t slot = 0, k = 0; k < words; slot++) {
        if (ghosts->slots[slot].key) {
            keys[k++] = ghosts->slots[slot].key;
        }
    }
    statistics_sort_integers(keys, words);
    int32_t number = 0;
    for (int64_t k = 0; k < words; k++) {
        int64_t first = 64 * (keys[k] - 1);
        GhostWord *word = ghost_columns_slot(ghosts, first);
        word->before = number;
        for (uint64_t bits = word->bits; bits; bits &= bits - 1) {
            ghosts->columns[number++] = first + __builtin_ctzll(bits);
        }
    }
    free(keys);
    return OK;
}

Status ghost_columns_find(const CsrMatrix *csr, GhostColumns *ghosts)
{
    *ghosts = (GhostColumns){0};
    TRY(ghost_columns_add_all(ghosts, csr));
    return ghost_columns_sort(ghosts, csr->own_columns.count);
}

void ghost_columns_free(GhostColumns *ghosts)
{
    free(ghosts->slots);
    free(ghosts->columns);
}

int ghost_columns_of_owner(const GhostColumns *ghosts, Slabs column_layout, int64_t first,
                           Range *numbers)
{
    int owner = csr_owner_of(column_layout, ghosts->columns[first]);
    int64_t end = range_end(slabs_elements(column_layout, owner));
    *numbers = (Range){first, 0};
    while (range_end(*numbers) < ghosts->count && ghosts->columns[range_end(*numbers)] < end) {
        numbers->count++;
    }
    return owner;
}
