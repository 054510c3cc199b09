/* Reads Matrix Market files. Their entries come in any order, so the ranks go through the file in
 * rounds, in which each parses one block of bytes. In a scan all then share what they found, and
 * each keeps its own; in a deal each keeps what it parsed. */
#include "io/matrices/market_entry.h"
#include "io/matrices/market_pairs.h"
#include "io/matrices/matrix_file.h"
#include "io/text/gzip.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { ROUND_BYTES = 1 << 22, LEAST_BLOCK_BYTES = 1 << 14, LEAST_ROUNDS = 16 };

/* An array of equal numbers rightly packs as well as anything. Each may take this much. */
enum { NUMBER_BYTES = 32 };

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
    file->listed = header.entries * (header.symmetry == MARKET_GENERAL ? 1 : 2);
    return OK;
}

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
    bool deals;
    bool as_listed; /* entries come without their mirror images */
    int64_t lines;  /* of all ranks, in the rounds so far */
    int64_t entries;
    MatrixEntry next;    /* of an array */
    int64_t has_side[2]; /* entries below the diagonal, and above */
    MatrixEntry *own;
    int64_t capacity;
} Reading;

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
        if (cells_line_kind(&reading->header.dialect, line) == LINE_CELLS) {
            TRY(RESERVE(reading->own, reading->capacity, yield->entries + 1));
            MatrixEntry *entry = &reading->own[yield->entries++];
            *refusal = market_entry_parse(&reading->header, line, entry);
            if (!*refusal && reading->deals && !isfinite(entry->value)) {
                *refusal = bad_input("%g is not a finite number", entry->value);
            }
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

static Status visit_entry(Reading *reading, MatrixEntry entry)
{
    const MarketHeader *header = &reading->header;
    bool skew = header->symmetry == MARKET_SKEW;
    if (header->is_array) {
        entry = (MatrixEntry){reading->next.row, reading->next.column, entry.value};
        if (++reading->next.row == header->rows) {
            reading->next.column++;
            reading->next.row = header->symmetry ? reading->next.column + skew : 0;
        }
    }
    TRY(offer(reading, entry.row, entry.column, entry.value));
    if (header->symmetry == MARKET_GENERAL || entry.row == entry.column || reading->as_listed) {
        return OK;
    }
    reading->has_side[entry.row < entry.column] = true;
    return offer(reading, entry.column, entry.row, skew ? -entry.value : entry.value);
}

static Status visit_entries(Reading *reading, const MatrixEntry *entries, int64_t count)
{
    for (int64_t e = 0; e < count; e++) {
        Status status = visit_entry(reading, entries[e]);
        if (status) {
            return status_at(status, "%s", reading->reader.path);
        }
    }
    return OK;
}

static Status share_entries(Reading *reading, const Yield *yields)
{
    World *world = reading->world;
    int64_t most = 1;
    for (int rank = 0; rank < world->size; rank++) {
        most = size_max(most, yields[rank].entries);
    }
    TRY(world_agree(world, RESERVE(reading->own, reading->capacity, most)));
    MatrixEntry *all = NULL;
    Status status = world_all_gather(world, reading->own, (int)(BYTES_OF(*all, most)), &all);
    for (int rank = 0; !status && rank < world->size; rank++) {
        status = visit_entries(reading, all + rank * most, yields[rank].entries);
    }
    free(all);
    return world_agree(world, status);
}

static Status hand_on(Reading *reading, const Yield *yields)
{
    World *world = reading->world;
    if (reading->entries > reading->header.entries) {
        return bad_input("%s: has more than the %" PRId64 " entries that its sizes call for",
                         reading->reader.path, reading->header.entries);
    }
    return reading->deals ? world_agree(world, visit_entries(reading, reading->own,
                                                             yields[world->rank].entries))
                          : share_entries(reading, yields);
}

static Status take_round(Reading *reading, Range block, bool *ended)
{
    World *world = reading->world;
    Yield own = {0};
    Yield *yields = NULL;
    Status refusal = OK;
    Status status = parse_block(reading, block, &own, &refusal);
    Status shared = world_all_gather(world, &own, sizeof own, &yields);
    for (int rank = 0; !shared && rank < world->size; rank++) {
        reading->lines += yields[rank].lines;
        reading->reader.line = rank <= world->rank ? reading->lines : reading->reader.line;
        reading->entries += yields[rank].entries;
        *ended |= yields[rank].ended;
    }
    status = status_first(status, text_at_line(&reading->reader, refusal));
    status = shared ? status_first(shared, status) : world_agree(world, status);
    status = status ? status : hand_on(reading, yields);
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

    /* A rank of a scan holds the whole round, and one of a deal only its block. */
    int64_t round = reading->deals ? reader->bytes / LEAST_ROUNDS : ROUND_BYTES;
    int64_t bytes = size_max(LEAST_BLOCK_BYTES, size_min(round / world->size, ROUND_BYTES));
    Range block = {reader->offset + world->rank * bytes, bytes};
    for (bool ended = false; !ended; block.first += world->size * bytes) {
        if (reading->header.is_array) {
            reader->free_bytes =
                TEXT_FREE_BYTES + world->size * bytes + NUMBER_BYTES * reading->entries;
        }
        TRY(take_round(reading, block, &ended));
    }
    if (reading->entries < reading->header.entries) {
        return bad_input("%s: is truncated: it ends at line %" PRId64 ", after %" PRId64
                         " of %" PRId64 " entries",
                         path, reading->lines, reading->entries, reading->header.entries);
    }
    return world_reduce(world, reading->has_side, 2, REDUCE_MAX);
}

static Status read_once(Reading *reading, const MatrixFile *file)
{
    Status status = read_all(reading, file->path);
    text_close(&reading->reader);
    free(reading->own);
    return status;
}

static Status check_pairs(World *world, const MatrixFile *file)
{
    MarketPairs pairs = {.world = world};
    MatrixScan scan = {{{0, file->rows}, {0, file->columns}}, market_pairs_add, &pairs};
    Status status = read_once(&(Reading){.world = world, .scan = &scan, .as_listed = true}, file);
    status = status ? status : status_at(market_pairs_check(&pairs), "%s", file->path);
    free(pairs.keys);
    return status;
}

/* Only a symmetric file with entries on both sides of the diagonal is read twice. */
static Status read_file(Reading reading, const MatrixFile *file)
{
    TRY(read_once(&reading, file));
    return reading.has_side[0] && reading.has_side[1] ? check_pairs(reading.world, file) : OK;
}

static Status scan_market(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    return read_file((Reading){.world = world, .scan = scan}, file);
}

static Status deal_market(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    return read_file((Reading){.world = world, .scan = scan, .deals = true}, file);
}

const MatrixFormat MARKET_FORMAT = {recognise, open_market, scan_market, NULL, deal_market};
