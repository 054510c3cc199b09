/* The rows are gone through twice: first to count, with no memory, and then to write. */
#include "solve/part.h"

#include <stdlib.h>

_Static_assert(TILE_ROW_LIMIT *SHORT_ROW <= UINT16_MAX, "the ends of rows have 16 bits");

enum { ALIGNMENT = 256 };

typedef struct {
    const SparseSlab *slab;
    const Ghosts *ghosts;
    RowKind kind;
    bool writes;
    int64_t first_sum[PIECE_LEVELS]; /* among the extras */
    Part part;
} Builder;

/* A row's entries in the slab, or the sums of its pieces among the extras. */
typedef struct {
    Range range;
    bool of_sums;
} Terms;

static RowKind kind_of(const SparseSlab *slab, Range entries)
{
    bool is_interior =
        entries.count == 0 || (range_holds(slab->rows, slab->columns[entries.first]) &&
                               range_holds(slab->rows, slab->columns[range_end(entries) - 1]));
    return is_interior ? INTERIOR : BOUNDARY;
}

static int32_t local_column(const Builder *builder, int64_t column)
{
    Range rows = builder->slab->rows;
    return range_holds(rows, column) ? (int32_t)(column - rows.first)
                                     : ~ghosts_number(builder->ghosts, column);
}

static void append(const Builder *builder, Terms terms, SparseEntries *entries)
{
    const SparseSlab *slab = builder->slab;
    for (int64_t k = 0; builder->writes && k < terms.range.count; k++) {
        int64_t at = terms.range.first + k;
        entries->columns[entries->count + k] =
            terms.of_sums ? ~(int32_t)at : local_column(builder, slab->columns[at]);
        entries->values[entries->count + k] = terms.of_sums ? 1 : slab->values[at];
    }
    entries->count += terms.range.count;
}

static void add_row(Builder *builder, Range entries)
{
    Terms terms = {entries, false};
    for (int level = 0; terms.range.count > SHORT_ROW; level++) {
        SparsePieces *pieces = &builder->part.pieces[level];
        Range sums = {builder->first_sum[level] + pieces->count,
                      size_divide_up(terms.range.count, PIECE_ENTRIES)};
        for (int64_t k = 1; builder->writes && k <= sums.count; k++) {
            pieces->starts[pieces->count + k] =
                pieces->entries.count + size_min(k * PIECE_ENTRIES, terms.range.count);
        }
        pieces->count += sums.count;
        append(builder, terms, &pieces->entries);
        terms = (Terms){sums, true};
    }
    append(builder, terms, &builder->part.rows.entries);
}

/* Returns the first entry after the tile. */
static int64_t add_tile(Builder *builder, int64_t tile, int64_t first_entry)
{
    SparseRows *rows = &builder->part.rows;
    const int64_t *lengths = builder->slab->lengths + tile * rows->tiles.tile_rows;
    int height = tiles_height(rows->tiles, tile);
    bool has[ROW_KINDS] = {false};
    int64_t end = first_entry;
    for (int row = 0; row < height; end += lengths[row++]) {
        has[kind_of(builder->slab, (Range){end, lengths[row]})] = true;
    }
    if (!has[builder->kind]) {
        return end;
    }

    bool is_second = builder->kind == BOUNDARY;
    SparseVisit visit = {rows->entries.count, (int32_t)tile, is_second && has[INTERIOR],
                         is_second || !has[BOUNDARY]};
    for (int64_t row = 0, e = first_entry; row < height; e += lengths[row++]) {
        Range entries = {e, lengths[row]};
        if (kind_of(builder->slab, entries) == builder->kind) {
            add_row(builder, entries);
        }
        if (builder->writes) {
            rows->ends[rows->count * rows->tiles.tile_rows + row] =
                (uint16_t)(rows->entries.count - visit.first_entry);
        }
    }
    if (builder->writes) {
        rows->visits[rows->count] = visit;
    }
    rows->count++;
    return end;
}

static void add_tiles(Builder *builder)
{
    Part *part = &builder->part;
    part->rows.count = part->rows.entries.count = 0;
    for (int level = 0; level < PIECE_LEVELS; level++) {
        part->pieces[level].count = part->pieces[level].entries.count = 0;
    }
    for (int64_t tile = 0, e = 0; tile < tiles_count(part->rows.tiles); tile++) {
        e = add_tile(builder, tile, e);
    }
}

static void *take(Part *part, int64_t count, size_t item_bytes)
{
    void *start = part->memory ? part->memory + part->bytes : NULL;
    part->bytes += size_round_up(count * (int64_t)item_bytes, ALIGNMENT);
    return start;
}

static void place_entries(Part *part, SparseEntries *entries)
{
    entries->columns = take(part, entries->count, sizeof(int32_t));
    entries->values = take(part, entries->count, sizeof(double));
}

/* Points the arrays into `memory`. With none, it only finds their size. */
static void place(Builder *builder, char *memory)
{
    Part *part = &builder->part;
    SparseRows *rows = &part->rows;
    part->memory = memory;
    part->bytes = 0;
    part->extras = take(part, part->extra_count, sizeof(double));
    rows->visits = take(part, rows->count, sizeof(SparseVisit));
    rows->ends = take(part, rows->count * rows->tiles.tile_rows, sizeof(uint16_t));
    place_entries(part, &rows->entries);
    for (int level = 0; level < PIECE_LEVELS && part->pieces[level].count > 0; level++) {
        SparsePieces *pieces = &part->pieces[level];
        pieces->starts = take(part, pieces->count + 1, sizeof(int64_t));
        pieces->sums = memory ? part->extras + builder->first_sum[level] : NULL;
        place_entries(part, &pieces->entries);
    }
}

Status part_create(Runtime *runtime, const SparseSlab *slab, const Ghosts *ghosts, RowKind kind,
                   Part *part)
{
    Builder builder = {slab, ghosts, kind, .part.rows.tiles = {slab->rows.count, slab->slabs.tile}};
    add_tiles(&builder);
    builder.part.extra_count = kind == BOUNDARY ? ghosts->count : 0;
    for (int level = 0; level < PIECE_LEVELS; level++) {
        builder.first_sum[level] = builder.part.extra_count;
        builder.part.extra_count += builder.part.pieces[level].count;
    }
    place(&builder, NULL);

    char *image;
    char *memory = NULL;
    TRY(ALLOCATE(image, builder.part.bytes));
    place(&builder, image);
    builder.writes = true;
    add_tiles(&builder);
    Status status = runtime_upload(runtime, image, builder.part.bytes, &memory);
    free(image);
    place(&builder, memory);
    *part = builder.part;
    return status;
}
