/* The tiles are gone through twice, by several threads: first to count what each takes, which tells
 * where it goes, and then to write it there. */
#include "sparse/part.h"

#include <stdlib.h>

_Static_assert(TILE_ROW_LIMIT *SHORT_ROW <= UINT16_MAX, "the ends of rows have 16 bits");

enum { ALIGNMENT = 256 };

/* How much of each of a part's arrays is taken. */
typedef struct {
    int64_t visits;
    int64_t entries;
    int64_t pieces[PIECE_LEVELS];
    int64_t piece_entries[PIECE_LEVELS];
} Taken;

typedef struct {
    const SparseSlab *slab;
    const Ghosts *ghosts;
    RowKind kind;
    bool writes;
    Taken *before;                   /* each tile */
    int64_t first_sum[PIECE_LEVELS]; /* among the extras */
    Part part;
} Builder;

/* A row's entries in the slab, or the sums of its pieces among the extras. */
typedef struct {
    Range range;
    bool of_sums;
} Terms;

static int32_t local_column(const Builder *builder, int64_t column)
{
    Range rows = builder->slab->rows;
    return range_holds(rows, column) ? (int32_t)(column - rows.first)
                                     : ~ghosts_number(builder->ghosts, column);
}

static void append(const Builder *builder, Terms terms, SparseEntries entries, int64_t *taken)
{
    const SparseSlab *slab = builder->slab;
    for (int64_t k = 0; builder->writes && k < terms.range.count; k++) {
        int64_t at = terms.range.first + k;
        entries.columns[*taken + k] =
            terms.of_sums ? ~(int32_t)at : local_column(builder, slab->columns[at]);
        entries.values[*taken + k] = terms.of_sums ? 1 : slab->values[at];
    }
    *taken += terms.range.count;
}

static void add_row(const Builder *builder, Range entries, Taken *taken)
{
    Terms terms = {entries, false};
    for (int level = 0; terms.range.count > SHORT_ROW; level++) {
        const SparsePieces *pieces = &builder->part.pieces[level];
        Range sums = {builder->first_sum[level] + taken->pieces[level],
                      size_divide_up(terms.range.count, PIECE_ENTRIES)};
        for (int64_t k = 1; builder->writes && k <= sums.count; k++) {
            pieces->starts[taken->pieces[level] + k] =
                taken->piece_entries[level] + size_min(k * PIECE_ENTRIES, terms.range.count);
        }
        taken->pieces[level] += sums.count;
        append(builder, terms, pieces->entries, &taken->piece_entries[level]);
        terms = (Terms){sums, true};
    }
    append(builder, terms, builder->part.rows.entries, &taken->entries);
}

/* Returns what is taken afterwards. */
static Taken add_tile(const Builder *builder, int64_t tile, Taken taken)
{
    const SparseSlab *slab = builder->slab;
    const SparseRows *rows = &builder->part.rows;
    int64_t first = tile * rows->tiles.tile_rows;
    int height = tiles_height(rows->tiles, tile);
    bool has[ROW_KINDS] = {false};
    for (int row = 0; row < height; row++) {
        has[part_kind_of(slab, sparse_slab_row(slab, first + row))] = true;
    }
    if (!has[builder->kind]) {
        return taken;
    }

    bool is_second = builder->kind == BOUNDARY;
    SparseVisit visit = {taken.entries, (int32_t)tile, is_second && has[INTERIOR],
                         is_second || !has[BOUNDARY]};
    for (int row = 0; row < height; row++) {
        Range entries = sparse_slab_row(slab, first + row);
        if (part_kind_of(slab, entries) == builder->kind) {
            add_row(builder, entries, &taken);
        }
        if (builder->writes) {
            rows->ends[taken.visits * rows->tiles.tile_rows + row] =
                (uint16_t)(taken.entries - visit.first_entry);
        }
    }
    if (builder->writes) {
        rows->visits[taken.visits] = visit;
    }
    taken.visits++;
    return taken;
}

/* Counts `more` into the part, and returns what was taken before. */
static Taken enlarge(Part *part, Taken more)
{
    Taken before = {.visits = part->rows.count, .entries = part->rows.entries.count};
    part->rows.count += more.visits;
    part->rows.entries.count += more.entries;
    for (int level = 0; level < PIECE_LEVELS; level++) {
        SparsePieces *pieces = &part->pieces[level];
        before.pieces[level] = pieces->count;
        before.piece_entries[level] = pieces->entries.count;
        pieces->count += more.pieces[level];
        pieces->entries.count += more.piece_entries[level];
    }
    return before;
}

static void count_tiles(Builder *builder)
{
    Part *part = &builder->part;
    int64_t tiles = tiles_count(part->rows.tiles);
#pragma omp parallel for num_threads(sparse_slab_threads(builder->slab))
    for (int64_t tile = 0; tile < tiles; tile++) {
        builder->before[tile] = add_tile(builder, tile, (Taken){0});
    }
    for (int64_t tile = 0; tile < tiles; tile++) {
        builder->before[tile] = enlarge(part, builder->before[tile]);
    }

    part->extra_count = builder->kind == BOUNDARY ? builder->ghosts->count : 0;
    for (int level = 0; level < PIECE_LEVELS; level++) {
        builder->first_sum[level] = part->extra_count;
        part->extra_count += part->pieces[level].count;
    }
}

static void write_tiles(Builder *builder)
{
    builder->writes = true;
#pragma omp parallel for num_threads(sparse_slab_threads(builder->slab))
    for (int64_t tile = 0; tile < tiles_count(builder->part.rows.tiles); tile++) {
        add_tile(builder, tile, builder->before[tile]);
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

/* By way of an image on the host. */
static Status build(Runtime *runtime, Builder *builder, char **memory)
{
    TRY(ALLOCATE(builder->before, tiles_count(builder->part.rows.tiles)));
    count_tiles(builder);
    place(builder, NULL);

    char *image;
    TRY(host_allocate_large(builder->part.bytes, 1, &image));
    place(builder, image);
    write_tiles(builder);
    Status status = runtime_upload(runtime, image, builder->part.bytes, memory);
    free(image);
    return status;
}

Status part_create(Runtime *runtime, const SparseSlab *slab, const Ghosts *ghosts, RowKind kind,
                   Part *part)
{
    Builder builder = {slab, ghosts, kind, .part.rows.tiles = {slab->rows.count, slab->slabs.tile}};
    char *memory = NULL;
    Status status = build(runtime, &builder, &memory);
    free(builder.before);
    place(&builder, memory);
    *part = builder.part;
    return status;
}
