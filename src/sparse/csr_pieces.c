#include "sparse/csr_pieces.h"

#include "kernels/sparse/table.h"

int64_t csr_piece_limit(double slab_entries)
{
    return (int64_t)fmin(1 << 24, fmax(1 << 10, slab_entries / 32));
}

int64_t csr_entries_before(const CsrMatrix *csr, int64_t i)
{
    return csr_is_implicit(csr)
               ? poisson_nonzeros_before(&csr->grid, csr->rows.first + i) - csr->entries.first
               : csr->starts[i];
}

CsrPiece csr_next_piece(const CsrMatrix *csr, CsrPiece last)
{
    int64_t tile_rows = csr_tile_rows(csr->row_layout);
    int64_t limit = csr_piece_limit((double)csr->entries.count);
    int64_t first = range_end(last.rows);
    int64_t first_entry = range_end(last.entries);
    int64_t tiles = 1;
    for (int64_t most = size_divide_up(csr->rows.count - first, tile_rows); tiles < most;) {
        int64_t middle = (tiles + most + 1) / 2;
        int64_t end = size_min(first + middle * tile_rows, csr->rows.count);
        bool fits = csr_entries_before(csr, end) - first_entry <= limit;
        tiles = fits ? middle : tiles;
        most = fits ? most : middle - 1;
    }
    int64_t end = size_min(first + tiles * tile_rows, csr->rows.count);
    return (CsrPiece){.rows = {first, end - first},
                      .entries = {first_entry, csr_entries_before(csr, end) - first_entry}};
}

CsrPiece csr_largest_piece(const CsrMatrix *csr)
{
    CsrPiece largest = {0};
    for (CsrPiece piece = csr_next_piece(csr, largest); piece.rows.count > 0;
         piece = csr_next_piece(csr, piece)) {
        largest.rows.count = size_max(largest.rows.count, piece.rows.count);
        largest.entries.count = size_max(largest.entries.count, piece.entries.count);
    }
    return largest;
}

Status csr_fill_piece(Stream *stream, const CsrMatrix *csr, CsrPiece piece)
{
    if (csr_is_implicit(csr)) {
        int64_t run = stream->device->kind == DEVICE_GPU ? 8 : GRID_BRICK_POINTS;
        PoissonRows job = {csr->grid, csr->rows.first + piece.rows.first, csr->entries.first, run,
                           piece};
        return sparse_kernels(stream->device).poisson_rows(stream, &job);
    }
    int64_t first = piece.entries.first;
    TRY(stream_copy(stream, piece.starts, csr->starts + piece.rows.first,
                    BYTES_OF(int64_t, piece.rows.count + 1)));
    TRY(stream_copy(stream, piece.columns, csr->columns + first,
                    BYTES_OF(int64_t, piece.entries.count)));
    return stream_copy(stream, piece.values, csr->values + first,
                       BYTES_OF(double, piece.entries.count));
}
