/* Puts CSR rows into the format of kernels/sparse/spmv.h, on the device, one piece at a time.
 *
 * A slab has two such matrices: its interior rows, and its boundary rows, which have an entry in a
 * ghost column. The host has counted what each tile adds to each array. One thread for each tile
 * then finds its rows' places, and one for each run of entries moves those. The copy of the piece
 * to the device bounds the speed. */
#pragma once

#include "kernels/sparse/spmv.h"

typedef enum { INTERIOR, BOUNDARY, ROW_KINDS } RowKind;

/* Some of a slab's rows on the device. Both ranges, and the starts, count from the slab's first. */
typedef struct {
    Range rows;
    Range entries;
    int64_t *starts;  /* of each row's entries, and their end */
    int64_t *columns; /* in the whole matrix; from the piece's first entry on, as are the values */
    double *values;
} CsrPiece;

FORMULA RowKind row_kind_of(Range own_columns, const int64_t *columns, int64_t length)
{
    return length == 0 || (columns[0] >= own_columns.first &&
                           columns[length - 1] < own_columns.first + own_columns.count)
               ? INTERIOR
               : BOUNDARY;
}

/* The elements used in each of a matrix's arrays. */
typedef struct {
    int64_t passes;
    int64_t entries;
    int64_t segments[SEGMENT_LEVELS];
    int64_t segment_entries[SEGMENT_LEVELS];
} LayoutCounts;

FORMULA int64_t segments_in(int64_t terms)
{
    return (terms + SEGMENT_ENTRIES - 1) / SEGMENT_ENTRIES;
}

FORMULA void layout_count_row(LayoutCounts *counts, int64_t length)
{
    for (int level = 0; length > SHORT_ROW; level++) {
        counts->segment_entries[level] += length;
        length = segments_in(length);
        counts->segments[level] += length;
    }
    counts->entries += length;
}

/* If a tile has one pass, that takes all its rows. */
typedef struct {
    bool has_pass[ROW_KINDS];
    LayoutCounts before[ROW_KINDS];
} TileLayout;

/* The arrays of one of the two matrices. */
typedef struct {
    TilePass *passes;
    uint16_t *ends;
    SparseEntries entries;
    int64_t *segment_starts[SEGMENT_LEVELS];
    int64_t first_sums[SEGMENT_LEVELS];
    SparseEntries segment_entries[SEGMENT_LEVELS];
} LayoutTarget;

typedef struct {
    CsrPiece piece; /* of whole tiles */
    int64_t tile_rows;
    TileLayout *tiles; /* the piece's */
    Range own_columns;
    int64_t *ghosts; /* their columns, ascending */
    int64_t ghost_count;
    int64_t *places; /* for each row: twice its first entry's, plus its kind */
    int64_t run;
    LayoutTarget targets[ROW_KINDS];
} Layout;

/* For a long row, writes all but its own entries: where its segments start, and the entries that
 * add their sums up. Returns the place of its first own entry, in the first level of segments. */
FORMULA int64_t layout_place_row(const LayoutTarget *target, LayoutCounts at, int64_t length)
{

    for (int level = 0; length > SHORT_ROW; level++) {
        int64_t sums = segments_in(length);
        bool is_long = sums > SHORT_ROW;
        SparseEntries next = is_long ? target->segment_entries[level + 1] : target->entries;
        int64_t first = is_long ? at.segment_entries[level + 1] : at.entries;
        for (int64_t k = 0; k < sums; k++) {
            int64_t segment = at.segments[level] + k;
            target->segment_starts[level][segment + 1] =
                at.segment_entries[level] + (k + 1 < sums ? (k + 1) * SEGMENT_ENTRIES : length);
            next.columns[first + k] = ~(int32_t)(target->first_sums[level] + segment);
            next.values[first + k] = 1;
        }
        length = sums;
    }
    return at.segment_entries[0];
}

FORMULA void layout_tile_at(const Layout *job, int64_t index)
{
    const CsrPiece *piece = &job->piece;
    const TileLayout *tile = &job->tiles[index];
    Tiles tiles = {piece->rows.count, job->tile_rows};
    bool is_split = tile->has_pass[INTERIOR] && tile->has_pass[BOUNDARY];
    for (int kind = INTERIOR; kind < ROW_KINDS; kind++) {
        if (!tile->has_pass[kind]) {
            continue;
        }
        const LayoutTarget *target = &job->targets[kind];
        LayoutCounts at = tile->before[kind];
        TilePass pass = {at.entries, (int32_t)(piece->rows.first / job->tile_rows + index),
                         is_split && kind == BOUNDARY, !is_split || kind == BOUNDARY};
        target->passes[at.passes] = pass;
        for (int row = 0; row < tiles_height(tiles, index); row++) {
            int64_t i = index * job->tile_rows + row;
            int64_t length = piece->starts[i + 1] - piece->starts[i];
            const int64_t *columns = piece->columns + (piece->starts[i] - piece->entries.first);
            if (!is_split || (int)row_kind_of(job->own_columns, columns, length) == kind) {
                job->places[i] =
                    2 * (length > SHORT_ROW ? layout_place_row(target, at, length) : at.entries) +
                    kind;
                layout_count_row(&at, length);
            }
            target->ends[at.passes * job->tile_rows + row] =
                (uint16_t)(at.entries - pass.first_entry);
        }
    }
}

/* The last of these ascending numbers that is at most `wanted`. The first must be. */
FORMULA int64_t last_up_to(const int64_t *numbers, int64_t count, int64_t wanted)
{
    int64_t low = 0;
    for (; count > 1; count -= count / 2) {
        low += numbers[low + count / 2] <= wanted ? count / 2 : 0;
    }
    return low;
}

FORMULA void layout_entries_at(const Layout *job, int64_t index)
{
    const CsrPiece *piece = &job->piece;
    const int64_t *starts = piece->starts;
    int64_t k = index * job->run;
    int64_t end = k + job->run < piece->entries.count ? k + job->run : piece->entries.count;
    for (int64_t i = last_up_to(starts, piece->rows.count, piece->entries.first + k); k < end;
         i++) {
        const LayoutTarget *target = &job->targets[job->places[i] % 2];
        SparseEntries to =
            starts[i + 1] - starts[i] > SHORT_ROW ? target->segment_entries[0] : target->entries;
        int64_t shift = job->places[i] / 2 + piece->entries.first - starts[i];
        for (; k < end && piece->entries.first + k < starts[i + 1]; k++) {
            int64_t own = piece->columns[k] - job->own_columns.first;
            to.columns[k + shift] =
                own >= 0 && own < job->own_columns.count
                    ? (int32_t)own
                    : ~(int32_t)last_up_to(job->ghosts, job->ghost_count, piece->columns[k]);
            to.values[k + shift] = piece->values[k];
        }
    }
}
