/* Writes CSV and Matrix Market arrays. Turning numbers into text takes far longer than writing it,
 * so in each round some ranks, the printers, get a piece of the entries each. The length of text is
 * not known ahead, so rank 0 collects and writes it. */
#include "base/quantity.h"
#include "io/matrices/matrix_output.h"
#include "io/replace.h"
#include "runtime/items_by_rank.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    PIECE = 1 << 14,
    MOST_PRINTERS = 64, /* they keep a disk busy */
    CELL_BYTES = 32,    /* more than a number and its separator take */
};

typedef struct {
    World *world;
    const MatrixBlock *block;
    bool by_columns; /* one entry on each line */
    int printers;
    gzFile out; /* rank 0's */
} Printing;

/* Places count the entries in the file's order. */
typedef struct {
    int64_t place;
    double value;
} Cell;

/* The printers are spread evenly over the ranks, and so over the nodes. */
static int printer_of(const Printing *printing, int64_t place)
{
    return (int)(place / PIECE % printing->printers * printing->world->size / printing->printers);
}

/* Lists this rank's entries among these places. */
static void list_cells(const Printing *printing, Range places, ItemsByRank *cells)
{
    const MatrixBlock *block = printing->block;
    Window own = printing->by_columns ? window_turned(block->own) : block->own;
    int64_t length = printing->by_columns ? block->rows : block->columns;
    int64_t first = places.first / length;
    Range lines = {first, size_divide_up(range_end(places), length) - first};
    lines = range_overlap(lines, own.rows);
    cells->total = 0;
    for (int64_t i = lines.first; i < range_end(lines); i++) {
        Range run = range_overlap(own.columns, (Range){places.first - i * length, places.count});
        for (int64_t j = run.first; j < range_end(run); j++) {
            Cell cell = {i * length + j, printing->by_columns ? matrix_block_get(block, j, i)
                                                              : matrix_block_get(block, i, j)};
            ((Cell *)cells->items)[cells->total++] = cell;
            cells->counts[printer_of(printing, cell.place)]++;
        }
    }
}

/* A table that opens with a bare 0 could be taken for one under pandas' header 0,1,2. */
static const char *spell_first(const char *text)
{
    return strcmp(text, "0") == 0 ? "0.0" : text;
}

static char *print_cell(const Printing *printing, Cell cell, char *end)
{
    const MatrixBlock *block = printing->block;
    ShortText text = block->precision == PRECISION_SINGLE ? format_single((float)cell.value)
                                                          : format_real(cell.value);
    bool opens_table = !printing->by_columns && cell.place == 0;
    end = stpcpy(end, isnan(cell.value) ? "nan" : opens_table ? spell_first(text.text) : text.text);
    *end = printing->by_columns || (cell.place + 1) % block->columns == 0 ? '\n' : ',';
    return end + 1;
}

/* The cells are a whole piece, in any order. Its text is for rank 0. */
static Status print_piece(const Printing *printing, const ItemsByRank *cells, ItemsByRank *text)
{
    Cell *ordered;
    TRY(items_by_rank_create(printing->world->size, cells->total * CELL_BYTES, 1, text));
    TRY(ALLOCATE(ordered, cells->total));
    for (int64_t k = 0; k < cells->total; k++) {
        Cell cell = ((const Cell *)cells->items)[k];
        ordered[cell.place % PIECE] = cell;
    }
    char *end = text->items;
    for (int64_t k = 0; k < cells->total; k++) {
        end = print_cell(printing, ordered[k], end);
    }
    text->counts[0] = text->total = end - (char *)text->items;
    free(ordered);
    return OK;
}

static Status write_round(const Printing *printing, Range places, ItemsByRank *cells,
                          ItemsByRank *text)
{
    World *world = printing->world;
    Window own = printing->block->own;
    int64_t most = size_min(places.count, own.rows.count * own.columns.count);
    TRY(world_agree(world, items_by_rank_create(world->size, most, sizeof(Cell), cells)));
    list_cells(printing, places, cells);
    TRY(items_by_rank_swap(world, sizeof(Cell), cells));
    TRY(world_agree(world, print_piece(printing, cells, text)));
    TRY(items_by_rank_swap(world, 1, text));
    bool is_written =
        !printing->out || gzwrite(printing->out, text->items, (unsigned)text->total) == text->total;
    return world_agree(world, is_written ? OK : replace_write_failure());
}

static Status begin(Printing *printing, const char *draft, const MatrixOutput *output)
{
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

static Status print_all(const Printing *printing)
{
    Range all = {0, printing->block->rows * printing->block->columns};
    Status status = OK;
    for (Range round = {0, (int64_t)printing->printers * PIECE}; !status && round.first < all.count;
         round.first += round.count) {
        ItemsByRank cells = {0};
        ItemsByRank text = {0};
        status = write_round(printing, range_overlap(round, all), &cells, &text);
        items_by_rank_free(&cells);
        items_by_rank_free(&text);
    }
    return status;
}

static Status write_text(World *world, const char *draft, const MatrixOutput *output,
                         bool by_columns)
{
    Printing printing = {world, &output->block, by_columns,
                         (int)size_min(world->size, MOST_PRINTERS), NULL};
    Status status = world_agree(world, begin(&printing, draft, output));
    status = status ? status : print_all(&printing);
    if (printing.out && gzclose_w(printing.out) != Z_OK) {
        status = status_first(status, replace_write_failure());
    }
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
