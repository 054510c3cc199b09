#include "sparse/assembly.h"

#include <inttypes.h>
#include <stdlib.h>

/* Room for an eighth more than a rank's share seldom has to grow. */
static double with_headroom(double entries)
{
    return 1.125 * entries;
}

void assembly_count_memory(Memory *counter, double nonzeros)
{
    Memory stage = memory_counter(counter->ranks);
    items_by_rank_count_memory(&stage, with_headroom(nonzeros), nonzeros, sizeof(MatrixEntry));
    memory_count_stage(counter, &stage);
}

Status assembly_begin(World *world, CsrMatrix *csr, int64_t expected, bool fills,
                      Assembly *assembly)
{
    *assembly = (Assembly){
        csr, fills, .capacity = fills ? (int64_t)with_headroom((double)expected / world->size) : 0};
    TRY(csr_begin_count(world, csr));
    Status status =
        items_by_rank_create(world->size, assembly->capacity, sizeof(MatrixEntry), &assembly->held);
    assembly->held.total = 0;
    return world_agree(world, status);
}

Status assembly_grow(Assembly *assembly)
{
    ItemsByRank *held = &assembly->held;
    int64_t capacity = size_max(1, 2 * assembly->capacity);
    TRY(memory_extend(&held->memory, BYTES_OF(MatrixEntry, capacity), &held->items));
    assembly->capacity = capacity;
    return OK;
}

void assembly_free(Assembly *assembly)
{
    items_by_rank_free(&assembly->held);
}

Status assembly_not_finite(MatrixEntry entry)
{
    return bad_input("row %" PRId64 ", column %" PRId64 ": %g is not a finite number",
                     entry.row + 1, entry.column + 1, entry.value);
}

static Status sort_by_owner(Slabs slabs, const int *owners, const ItemsByRank *held,
                            ItemsByRank *sorted)
{
    const MatrixEntry *entries = held->items;
    MatrixEntry *targets = sorted->items;
    int64_t tile = slabs.tile;
    for (int64_t e = 0; e < held->total; e++) {
        sorted->counts[owners[entries[e].row / tile]]++;
    }
    int64_t *next;
    TRY(items_by_rank_starts(sorted, slabs.ranks, &next));
    for (int64_t e = 0; e < held->total; e++) {
        targets[next[owners[entries[e].row / tile]]++] = entries[e];
    }
    free(next);
    return OK;
}

static Status group_by_owner(Slabs slabs, ItemsByRank *held)
{
    int *owners = NULL;
    ItemsByRank sorted;
    Status status = items_by_rank_create(slabs.ranks, held->total, sizeof(MatrixEntry), &sorted);
    status = status ? status : csr_list_owners(slabs, &owners);
    status = status ? status : sort_by_owner(slabs, owners, held, &sorted);
    items_by_rank_free(held);
    *held = sorted;
    free(owners);
    return status;
}

/* A counting sort. Its writes are scattered, so it prefetches their targets. */
static void sort_by_row(const ItemsByRank *held, CsrMatrix *csr)
{
    enum { AHEAD = 16 };
    const MatrixEntry *entries = held->items;
    int64_t *next = csr->starts + 1; /* a row's next place, and at last its end */
    for (int64_t e = 0; e < held->total; e++) {
        next[entries[e].row - csr->rows.first]++;
    }
    for (int64_t i = 0, start = 0; i < csr->rows.count; i++) {
        start += next[i];
        next[i] = start - next[i];
    }
    for (int64_t e = 0; e < held->total; e++) {
        if (e + 2 * AHEAD < held->total) {
            int64_t soon = next[entries[e + AHEAD].row - csr->rows.first];
            __builtin_prefetch(&next[entries[e + 2 * AHEAD].row - csr->rows.first]);
            __builtin_prefetch(&csr->columns[soon]);
            __builtin_prefetch(&csr->values[soon]);
        }
        int64_t at = next[entries[e].row - csr->rows.first]++;
        csr->columns[at] = entries[e].column;
        csr->values[at] = entries[e].value;
    }
}

static int compare_in_row(const void *left, const void *right)
{
    const MatrixEntry *a = left;
    const MatrixEntry *b = right;
    return a->column != b->column ? (a->column > b->column) - (a->column < b->column)
                                  : (a->value > b->value) - (a->value < b->value);
}

static void sort_row(MatrixEntry *entries, int64_t count)
{
    enum { FEW = 32 };
    for (int64_t e = 1; e < count; e++) {
        MatrixEntry entry = entries[e];
        int64_t at = e;
        for (; at > 0 && e - at < FEW && compare_in_row(&entries[at - 1], &entry) > 0; at--) {
            entries[at] = entries[at - 1];
        }
        entries[at] = entry;
        if (e - at == FEW) { /* it is far from sorted, and insertion would be slow */
            qsort(entries, (size_t)count, sizeof *entries, compare_in_row);
            return;
        }
    }
}

/* Appends a copy of row i, sorted by column, to the matrix, and sums its repeats. */
static Status merge_row(const MatrixEntry *entries, int64_t count, int64_t i, CsrMatrix *csr)
{
    for (int64_t e = 0; e < count;) {
        int64_t column = entries[e].column;
        double sum = 0;
        for (; e < count && entries[e].column == column; e++) {
            sum += entries[e].value;
        }
        if (!isfinite(sum)) {
            return assembly_not_finite((MatrixEntry){csr->rows.first + i, column, sum});
        }
        if (sum != 0) {
            csr->columns[csr->entries.count] = column;
            csr->values[csr->entries.count++] = sum;
        }
    }
    csr->starts[i + 1] = csr->entries.count;
    return OK;
}

static Status make_rows(const ItemsByRank *held, CsrMatrix *csr)
{
    TRY(csr_allocate(csr));
    sort_by_row(held, csr);
    MatrixEntry *row = held->items; /* no longer needed, and long enough for any row */
    csr->entries.count = 0;
    for (int64_t i = 0, e = 0; i < csr->rows.count; i++) {
        int64_t count = 0;
        for (; e < csr->starts[i + 1]; e++) {
            row[count++] = (MatrixEntry){0, csr->columns[e], csr->values[e]};
        }
        sort_row(row, count);
        TRY(merge_row(row, count, i, csr));
    }
    return OK;
}

/* Summing repeats may have left fewer nonzeros than were counted. */
static Status recount(World *world, CsrMatrix *csr)
{
    int64_t *counts = NULL;
    TRY(world_all_gather(world, &csr->entries.count, sizeof *counts, &counts));
    csr->nonzeros = 0;
    for (int rank = 0; rank < world->size; rank++) {
        csr->entries.first = rank == world->rank ? csr->nonzeros : csr->entries.first;
        csr->nonzeros += counts[rank];
    }
    free(counts);
    return OK;
}

Status assembly_finish(World *world, Assembly *assembly, const char *name)
{
    CsrMatrix *csr = assembly->csr;
    TRY(csr_partition_by_sum(world, csr));
    if (!assembly->fills) {
        return OK;
    }
    if (world->size > 1) {
        TRY(world_agree(world, group_by_owner(csr->row_layout, &assembly->held)));
        TRY(items_by_rank_swap(world, sizeof(MatrixEntry), &assembly->held));
    }
    TRY(world_agree(world, status_at(make_rows(&assembly->held, csr), "%s", name)));
    return recount(world, csr);
}
