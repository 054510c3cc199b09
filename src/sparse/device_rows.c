/* Several threads make two passes over the tiles. The first counts what each tile adds to each
 * array, and a prefix sum of those counts tells the second where to write it. */
#include "sparse/device_rows.h"

_Static_assert(TILE_ROW_LIMIT *SHORT_ROW <= UINT16_MAX, "the ends of rows have 16 bits");

enum { ALIGNMENT = 256 };

/* The elements used in each of the arrays. */
typedef struct {
    int64_t passes;
    int64_t entries;
    int64_t segments[SEGMENT_LEVELS];
    int64_t segment_entries[SEGMENT_LEVELS];
} Counts;

typedef struct {
    const CsrMatrix *csr;
    const GhostColumns *ghosts;
    bool splits_tiles;
    RowKind kind;
    int width;
    bool writes;
    Counts *before; /* for each tile, the counts of all earlier ones */
    DeviceRows *result;
    Memory scratch; /* of `before` and `image` */
    char *image;
} Builder;

/* What a row adds up: a range of the CSR entries, or of the segment sums among the extras. */
typedef struct {
    Range range;
    bool of_sums;
} Terms;

static RowKind row_kind_of(const CsrMatrix *csr, Range entries)
{
    bool is_interior =
        entries.count == 0 || (range_holds(csr->own_columns, csr->columns[entries.first]) &&
                               range_holds(csr->own_columns, csr->columns[range_end(entries) - 1]));
    return is_interior ? INTERIOR : BOUNDARY;
}

static Tiles tiles_of(const CsrMatrix *csr)
{
    return (Tiles){csr->rows.count, csr_tile_rows(csr->row_layout)};
}

static int count_boundary_rows(const CsrMatrix *csr, Tiles tiles, int64_t tile)
{
    int count = 0;
    for (int row = 0; row < tiles_height(tiles, tile); row++) {
        count += row_kind_of(csr, csr_row(csr, tile * tiles.tile_rows + row)) == BOUNDARY;
    }
    return count;
}

SlabBoundary slab_boundary_find(const CsrMatrix *csr)
{
    SlabBoundary boundary = {.tiles = tiles_of(csr)};
    bool has_others = csr->own_columns.count < csr->column_layout.elements;
    for (int64_t tile = 0; has_others && tile < tiles_count(boundary.tiles); tile++) {
        slab_boundary_add_tile(&boundary, tile, count_boundary_rows(csr, boundary.tiles, tile));
    }
    return boundary;
}

static int32_t local_column(const Builder *builder, int64_t column)
{
    Range own = builder->csr->own_columns;
    return range_holds(own, column) ? (int32_t)(column - own.first)
                                    : ~ghost_columns_number(builder->ghosts, column);
}

static void append(const Builder *builder, Terms terms, SparseEntries entries, int64_t *counts)
{
    const CsrMatrix *csr = builder->csr;
    for (int64_t k = 0; builder->writes && k < terms.range.count; k++) {
        int64_t at = terms.range.first + k;
        entries.columns[*counts + k] =
            terms.of_sums ? ~(int32_t)at : local_column(builder, csr->columns[at]);
        entries.values[*counts + k] = terms.of_sums ? 1 : csr->values[at];
    }
    *counts += terms.range.count;
}

static void add_row(const Builder *builder, Range entries, Counts *counts)
{
    Terms terms = {entries, false};
    for (int level = 0; terms.range.count > SHORT_ROW; level++) {
        const SparseSegments *segments = &builder->result->segments[level];
        Range sums = {segments->first_sum + counts->segments[level],
                      size_divide_up(terms.range.count, SEGMENT_ENTRIES)};
        for (int64_t k = 1; builder->writes && k <= sums.count; k++) {
            segments->starts[counts->segments[level] + k] =
                counts->segment_entries[level] + size_min(k * SEGMENT_ENTRIES, terms.range.count);
        }
        counts->segments[level] += sums.count;
        append(builder, terms, segments->entries, &counts->segment_entries[level]);
        terms = (Terms){sums, true};
    }
    append(builder, terms, builder->result->rows.entries, &counts->entries);
}

/* Returns the counts with this tile added. */
static Counts add_tile(const Builder *builder, int64_t tile, Counts counts)
{
    const CsrMatrix *csr = builder->csr;
    const SparseRows *rows = &builder->result->rows;
    int64_t first = tile * rows->tiles.tile_rows;
    int height = tiles_height(rows->tiles, tile);
    int boundary = count_boundary_rows(csr, rows->tiles, tile);
    bool is_split = builder->splits_tiles && boundary > 0 && boundary < height;
    bool has[ROW_KINDS] = {[INTERIOR] = boundary == 0 || is_split, [BOUNDARY] = boundary > 0};
    if (!has[builder->kind]) {
        return counts;
    }

    bool is_second = builder->kind == BOUNDARY;
    TilePass pass = {counts.entries, (int32_t)tile, is_second && has[INTERIOR],
                     is_second || !has[BOUNDARY]};
    for (int row = 0; row < height; row++) {
        Range entries = csr_row(csr, first + row);
        if (!is_split || row_kind_of(csr, entries) == builder->kind) {
            add_row(builder, entries, &counts);
        }
        if (builder->writes) {
            rows->ends[counts.passes * rows->tiles.tile_rows + row] =
                (uint16_t)(counts.entries - pass.first_entry);
        }
    }
    if (builder->writes) {
        rows->passes[counts.passes] = pass;
    }
    counts.passes++;
    return counts;
}

/* Adds `more` to the totals, and returns the totals from before. */
static Counts add_to_totals(DeviceRows *result, Counts more)
{
    Counts before = {.passes = result->rows.count, .entries = result->rows.entries.count};
    result->rows.count += more.passes;
    result->rows.entries.count += more.entries;
    for (int level = 0; level < SEGMENT_LEVELS; level++) {
        SparseSegments *segments = &result->segments[level];
        before.segments[level] = segments->count;
        before.segment_entries[level] = segments->entries.count;
        segments->count += more.segments[level];
        segments->entries.count += more.segment_entries[level];
    }
    return before;
}

static void count_tiles(Builder *builder)
{
    DeviceRows *result = builder->result;
    int64_t tiles = tiles_count(result->rows.tiles);
#pragma omp parallel for num_threads(csr_threads(builder->csr))
    for (int64_t tile = 0; tile < tiles; tile++) {
        builder->before[tile] = add_tile(builder, tile, (Counts){0});
    }
    for (int64_t tile = 0; tile < tiles; tile++) {
        builder->before[tile] = add_to_totals(result, builder->before[tile]);
    }

    result->extra_count = builder->kind == BOUNDARY ? builder->ghosts->count : 0;
    for (int level = 0; level < SEGMENT_LEVELS; level++) {
        result->segments[level].first_sum = result->extra_count;
        result->extra_count += result->segments[level].count;
    }
}

static void write_tiles(Builder *builder)
{
    builder->writes = true;
#pragma omp parallel for num_threads(csr_threads(builder->csr))
    for (int64_t tile = 0; tile < tiles_count(builder->result->rows.tiles); tile++) {
        add_tile(builder, tile, builder->before[tile]);
    }
}

static void *place_array(DeviceRows *result, char *base, int64_t count, size_t item_bytes)
{
    void *start = base ? base + (int64_t)result->bytes : NULL;
    result->bytes += ceil((double)count * (double)item_bytes / ALIGNMENT) * ALIGNMENT;
    return start;
}

static void place_entries(DeviceRows *result, char *base, SparseEntries *entries)
{
    entries->columns = place_array(result, base, entries->count, sizeof(int32_t));
    entries->values = place_array(result, base, entries->count, sizeof(double));
}

/* Points the arrays into the memory at `base`. With NULL it only finds their size. */
static void place(const Builder *builder, char *base)
{
    DeviceRows *result = builder->result;
    SparseRows *rows = &result->rows;
    result->bytes = 0;
    result->extras =
        place_array(result, base, builder->width * result->extra_count, sizeof(double));
    rows->passes = place_array(result, base, rows->count, sizeof(TilePass));
    rows->ends = place_array(result, base, rows->count * rows->tiles.tile_rows, sizeof(uint16_t));
    place_entries(result, base, &rows->entries);
    for (int level = 0; level < SEGMENT_LEVELS && result->segments[level].count > 0; level++) {
        SparseSegments *segments = &result->segments[level];
        segments->starts = place_array(result, base, segments->count + 1, sizeof(int64_t));
        place_entries(result, base, &segments->entries);
    }
}

static void take_storage(Memory *memory, Builder *builder)
{
    place(builder, NULL);
    MEMORY_TAKE(memory, builder->result->storage, builder->result->bytes);
    MEMORY_TAKE_IN(&builder->scratch, IN_HUGE_PAGES, builder->image, builder->result->bytes);
}

static void take_counts(Builder *builder)
{
    MEMORY_TAKE_IN(&builder->scratch, IN_HOST, builder->before,
                   tiles_count(builder->result->rows.tiles));
}

void device_rows_count_memory(Memory *counter, SlabSize size, int width)
{
    enum { TILE_THICKNESS = 8 }; /* in a mesh, about the rows behind each one on a slab's face */
    Tiles tiles = {size.rows, size.tile_rows};
    SlabBoundary boundary = {tiles, .tile_rows = size_min(size.rows, TILE_THICKNESS * size.ghosts)};
    int64_t second_passes =
        slab_boundary_splits_tiles(boundary) ? boundary.tile_rows / size.tile_rows : 0;
    DeviceRows result = {.rows.count = tiles_count(tiles) + second_passes,
                         .rows.tiles = tiles,
                         .rows.entries.count = (int64_t)size.nonzeros,
                         .extra_count = size.ghosts};
    Builder builder = {
        .width = width, .result = &result, .scratch = memory_counter(counter->ranks)};
    take_counts(&builder);
    take_storage(counter, &builder);
    memory_count_stage(counter, &builder.scratch);
}

/* Writes the arrays into an image on the host, and copies that to the device. */
static Status build(Memory *memory, Builder *builder)
{
    DeviceRows *result = builder->result;
    take_counts(builder);
    TRY(memory_check(&builder->scratch));
    count_tiles(builder);
    take_storage(memory, builder);
    TRY(memory_check(memory));
    TRY(memory_check(&builder->scratch));

    place(builder, builder->image);
    write_tiles(builder);
    place(builder, result->storage);
    return runtime_copy(memory->runtime, result->storage, builder->image, (int64_t)result->bytes);
}

Status device_rows_create(Memory *memory, const CsrMatrix *csr, const GhostColumns *ghosts,
                          bool splits_tiles, RowKind kind, int width, DeviceRows *result)
{
    *result = (DeviceRows){.rows.tiles = tiles_of(csr)};
    Builder builder = {csr, ghosts, splits_tiles, kind, width, .result = result};
    Status status = build(memory, &builder);
    memory_release(&builder.scratch);
    return status;
}
