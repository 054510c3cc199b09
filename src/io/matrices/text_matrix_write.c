/* Writes CSV and Matrix Market arrays. The length of text is not known ahead, so the entries pass
 * through rank 0, a piece at a time. */
#include "base/quantity.h"
#include "io/matrices/matrix_output.h"
#include "io/replace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

enum { PIECE = 1 << 18 };

typedef struct {
    World *world;
    const MatrixBlock *block;
    bool by_columns; /* one entry on each line */
    gzFile out;      /* rank 0's */
    int64_t *bits;
} Printing;

/* The ranks' blocks interleave within a piece, so this is a reduction and not a gather: each entry
 * is one rank's, and zero on the others. Windows here are in the file's order. */
static Status collect(Printing *printing, Window piece)
{
    const MatrixBlock *block = printing->block;
    Window own = printing->by_columns ? window_turned(block->own) : block->own;
    Range lines = range_overlap(own.rows, piece.rows);
    Range places = range_overlap(own.columns, piece.columns);
    int64_t count = piece.rows.count * piece.columns.count;
    memset(printing->bits, 0, (size_t)count * sizeof *printing->bits);
    for (int64_t i = lines.first; i < range_end(lines); i++) {
        int64_t start = (i - piece.rows.first) * piece.columns.count - piece.columns.first;
        for (int64_t j = places.first; j < range_end(places); j++) {
            printing->bits[start + j] =
                bits_of_double(printing->by_columns ? matrix_block_get(block, j, i)
                                                    : matrix_block_get(block, i, j));
        }
    }
    return world_reduce(printing->world, printing->bits, (int)count, REDUCE_SUM);
}

/* A table that opens with a bare 0 could be taken for one under pandas' header 0,1,2. */
static const char *spell_first(const char *text)
{
    return strcmp(text, "0") == 0 ? "0.0" : text;
}

static Status print_piece(const Printing *printing, Window piece)
{
    const MatrixBlock *block = printing->block;
    for (int64_t at = 0; at < piece.rows.count * piece.columns.count; at++) {
        double value = double_of_bits(printing->bits[at]);
        ShortText text =
            block->precision == PRECISION_SINGLE ? format_single((float)value) : format_real(value);
        bool ends_line = printing->by_columns ||
                         piece.columns.first + at % piece.columns.count + 1 == block->columns;
        bool opens_table =
            !printing->by_columns && at == 0 && piece.rows.first == 0 && piece.columns.first == 0;
        const char *cell = isnan(value) ? "nan" : opens_table ? spell_first(text.text) : text.text;
        if (gzputs(printing->out, cell) < 0 || gzputc(printing->out, ends_line ? '\n' : ',') < 0) {
            return replace_write_failure();
        }
    }
    return OK;
}

static Status begin(Printing *printing, const char *draft, const MatrixOutput *output)
{
    TRY(ALLOCATE(printing->bits, PIECE));
    if (printing->world->rank != 0) {
        return OK;
    }
    printing->out = gzopen(draft, path_has_extension(output->path, ".gz") ? "we1" : "weT");
    if (!printing->out ||
        (printing->by_columns &&
         gzprintf(printing->out,
                  "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n",
                  output->block.rows, output->block.columns) <= 0)) {
        return replace_write_failure();
    }
    return OK;
}

static Status print_all(Printing *printing)
{
    Window whole = {{0, printing->block->rows}, {0, printing->block->columns}};
    whole = printing->by_columns ? window_turned(whole) : whole;
    for (Window piece = {0}; window_next_piece(whole, PIECE, &piece);) {
        TRY(collect(printing, piece));
        TRY(world_agree(printing->world, printing->out ? print_piece(printing, piece) : OK));
    }
    return OK;
}

static Status write_text(World *world, const char *draft, const MatrixOutput *output,
                         bool by_columns)
{
    Printing printing = {.world = world, .block = &output->block, .by_columns = by_columns};
    Status status = world_agree(world, begin(&printing, draft, output));
    status = status ? status : print_all(&printing);
    if (printing.out && gzclose_w(printing.out) != Z_OK) {
        status = status_first(status, replace_write_failure());
    }
    free(printing.bits);
    return status;
}

Status csv_write(World *world, const char *draft, const MatrixOutput *output)
{
    return write_text(world, draft, output, false);
}

Status market_write(World *world, const char *draft, const MatrixOutput *output)
{
    return write_text(world, draft, output, true);
}
