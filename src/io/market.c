/* Reads Matrix Market files. Their entries come in any order, so the ranks go through the file in
 * rounds: each parses one block of bytes, all share what they found, and each keeps its own. */
#include "base/cells.h"
#include "base/gzip.h"
#include "io/market_header.h"
#include "io/matrix_file.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROUND_BYTES = 1 << 22, LEAST_BLOCK_BYTES = 1 << 14 };

/* Without its zeros, a head in UTF-16 reads as ASCII. */
static bool recognise(const unsigned char *head, size_t bytes)
{
    char narrow[1024] = "";
    for (size_t i = 0, length = 0; i < bytes && length + 1 < sizeof narrow; i++) {
        narrow[length] = (char)head[i];
        length += head[i] != 0;
    }
    return gzip_recognise(head, bytes) || strcasestr(narrow, "%MatrixMarket");
}

static Status open_market(World *world, MatrixFile *file)
{
    (void)world;
    TextReader reader;
    MarketHeader header = {0};
    Status status = text_open(file->path, &reader);
    status = status ? status : market_header_read(&reader, &header);
    int64_t most = (reader.bytes - (reader.is_packed ? 0 : reader.offset) + 1) / 2;
    most *= reader.is_packed ? GZIP_MOST_GAIN : 1;
    text_close(&reader);
    TRY(status);
    if (header.entries > most) {
        return bad_input("%s: is truncated: it is too short for its %" PRId64 " entries",
                         file->path, header.entries);
    }
    file->format_name = "matrix-market";
    file->rows = header.rows;
    file->columns = header.columns;
    file->is_vector = header.is_vector;
    file->is_sparse = !header.is_array;
    return OK;
}

typedef struct {
    int32_t row;
    int32_t column;
    double value;
} Entry;

/* What a rank found in its block. */
typedef struct {
    int64_t entries;
    int64_t lines;
    bool ended;
} Yield;

typedef struct {
    World *world;
    const MatrixScan *scan;
    TextReader reader;
    MarketHeader header;
    int64_t lines; /* before this round */
    int64_t delivered;
    Entry next;       /* of an array */
    bool has_side[2]; /* entries below the diagonal, and above */
    Entry *own;
    int64_t capacity;
} Reading;

static Status parse_index(Cells *cells, int column, int64_t most, int32_t *index)
{
    double value;
    TRY(cells_number(cells, column, &value));
    if (!(value >= 1 && value <= (double)most) || value != floor(value)) {
        return bad_input("the %s %.60s is not one of 1 to %" PRId64, column ? "column" : "row",
                         cells->text[column], most);
    }
    *index = (int32_t)value - 1;
    return OK;
}

static Status parse_entry(const MarketHeader *header, char *line, Entry *entry)
{
    int indices = header->is_array ? 0 : header->is_vector ? 1 : 2;
    int count = indices + !header->is_pattern;
    Cells cells;
    TRY(count == 1 ? cells_split_single(line, &cells) : cells_split(line, &cells));
    if (cells.count != count) {
        return bad_input("%d number%s, where an entry has %d%s", cells.count,
                         cells.count == 1 ? "" : "s", count,
                         cells.count < count ? "; the file may be truncated" : "");
    }
    *entry = (Entry){.value = 1};
    TRY(indices > 0 ? parse_index(&cells, 0, header->rows, &entry->row) : OK);
    TRY(indices > 1 ? parse_index(&cells, 1, header->columns, &entry->column) : OK);
    TRY(header->is_pattern ? OK : cells_number(&cells, indices, &entry->value));
    if (indices > 1 && header->symmetry == MARKET_SKEW && entry->row == entry->column &&
        entry->value != 0) {
        return bad_input("a skew-symmetric matrix has only zeros on its diagonal");
    }
    return OK;
}

/* A bad entry is left in `refusal`, since the number of its line is not known yet. */
static Status parse_block(Reading *reading, Range block, Yield *yield, Status *refusal)
{
    TextReader *reader = &reading->reader;
    TRY(text_advance(reader, block.first));
    while (reader->offset < range_end(block) && !*refusal) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            yield->ended = true;
            break;
        }
        yield->lines++;
        if (!cells_line_is_blank(line)) {
            TRY(RESERVE(reading->own, reading->capacity, yield->entries + 1));
            *refusal = parse_entry(&reading->header, line, &reading->own[yield->entries++]);
        }
    }
    return OK;
}

static Status offer(const Reading *reading, int64_t row, int64_t column, double value)
{
    const MatrixScan *scan = reading->scan;
    bool wanted = range_holds(scan->window.rows, row) && range_holds(scan->window.columns, column);
    return wanted ? scan->visit(scan->context, (MatrixRun){row, column, 1, false, &value}) : OK;
}

static Status deliver(Reading *reading, Entry entry)
{
    const MarketHeader *header = &reading->header;
    bool skew = header->symmetry == MARKET_SKEW;
    if (reading->delivered++ == header->entries) {
        return bad_input("has more than the %" PRId64 " entries that its sizes call for",
                         header->entries);
    }
    if (header->is_array) {
        entry = (Entry){reading->next.row, reading->next.column, entry.value};
        if (++reading->next.row == header->rows) {
            reading->next.column++;
            reading->next.row = header->symmetry ? reading->next.column + skew : 0;
        }
    }
    TRY(offer(reading, entry.row, entry.column, entry.value));
    if (header->symmetry == MARKET_GENERAL || entry.row == entry.column) {
        return OK;
    }
    reading->has_side[entry.row < entry.column] = true;
    return offer(reading, entry.column, entry.row, skew ? -entry.value : entry.value);
}

static Status share_entries(Reading *reading, const Yield *yields)
{
    World *world = reading->world;
    int64_t most = 1;
    for (int rank = 0; rank < world->size; rank++) {
        most = size_max(most, yields[rank].entries);
    }
    TRY(world_agree(world, RESERVE(reading->own, reading->capacity, most)));
    Entry *all = NULL;
    Status status = world_gather(world, reading->own, (int)(most * (int64_t)sizeof *all), &all);
    for (int rank = 0; rank < world->size; rank++) {
        for (int64_t e = 0; !status && e < yields[rank].entries; e++) {
            status = status_at(deliver(reading, all[rank * most + e]), "%s", reading->reader.path);
        }
    }
    free(all);
    return world_agree(world, status);
}

static Status take_round(Reading *reading, Range block, bool *ended)
{
    World *world = reading->world;
    Yield own = {0};
    Yield *yields = NULL;
    Status refusal = OK;
    Status status = parse_block(reading, block, &own, &refusal);
    Status shared = world_gather(world, &own, sizeof own, &yields);
    for (int rank = 0; !shared && rank < world->size; rank++) {
        reading->lines += yields[rank].lines;
        reading->reader.line = rank <= world->rank ? reading->lines : reading->reader.line;
        *ended |= yields[rank].ended;
    }
    status = status_first(status, text_at_line(&reading->reader, refusal));
    status = shared ? status_first(shared, status) : world_agree(world, status);
    status = status ? status : share_entries(reading, yields);
    free(yields);
    return status;
}

static Status read_all(Reading *reading, const char *path)
{
    World *world = reading->world;
    TextReader *reader = &reading->reader;
    Status status = text_open(path, reader);
    TRY(world_agree(world, status ? status : market_header_read(reader, &reading->header)));
    reading->lines = reader->line;
    reading->next.row = reading->header.symmetry == MARKET_SKEW;

    int64_t bytes = size_max(LEAST_BLOCK_BYTES, ROUND_BYTES / world->size);
    Range block = {reader->offset + world->rank * bytes, bytes};
    for (bool ended = false; !ended; block.first += world->size * bytes) {
        TRY(take_round(reading, block, &ended));
    }
    if (reading->delivered < reading->header.entries) {
        return bad_input("%s: is truncated: it ends at line %" PRId64 ", after %" PRId64
                         " of %" PRId64 " entries",
                         path, reading->lines, reading->delivered, reading->header.entries);
    }
    if (reading->has_side[0] && reading->has_side[1]) {
        log_warning(&world->log,
                    "%s: is symmetric, but lists entries on both sides of the diagonal; each is "
                    "mirrored, so a pair that is listed twice is doubled",
                    path);
    }
    return OK;
}

static Status scan_market(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    Reading reading = {.world = world, .scan = scan};
    Status status = read_all(&reading, file->path);
    text_close(&reading.reader);
    free(reading.own);
    return status;
}

const MatrixFormat MARKET_FORMAT = {recognise, open_market, scan_market, NULL};
