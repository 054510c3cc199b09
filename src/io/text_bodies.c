/* Bodies as a text table.
 *
 * Opening cuts the file into blocks of bytes, and the ranks share the work of counting the rows
 * and lines that start in each. With that index, a rank goes straight to the rows that it wants. */
#include "base/cells.h"
#include "io/body_file.h"
#include "io/text_columns.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 18 };

typedef struct {
    int64_t rows;
    int64_t lines;
} Tally;

typedef struct {
    Columns columns;
    int64_t start; /* of the first row, and of the first block */
    int64_t blocks;
    Tally *before; /* each block, and the end of the file */
} Table;

static bool recognise(const unsigned char *head, size_t bytes)
{
    return text_encoding(head, bytes) != TEXT_BINARY;
}

static Status count_block(TextReader *reader, int64_t start, Tally *tally)
{
    TRY(text_seek(reader, start));
    while (reader->offset < start + BLOCK_BYTES) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            break;
        }
        tally->lines++;
        tally->rows += !cells_line_is_blank(line);
    }
    return OK;
}

/* Leaves each of this rank's blocks' own counts in the entry after it. */
static Status count_share(const World *world, TextReader *reader, Table *table)
{
    TRY(text_columns_find(reader, &table->columns));
    table->start = reader->offset;
    table->blocks = size_divide_up(reader->bytes - table->start, BLOCK_BYTES);
    TRY(ALLOCATE(table->before, table->blocks + 1));
    table->before[0].lines = world->rank == 0 ? reader->line : 0;

    Range share = range_part((Range){0, table->blocks}, world->size, world->rank);
    for (int64_t block = share.first; block < range_end(share); block++) {
        TRY(count_block(reader, table->start + block * BLOCK_BYTES, &table->before[block + 1]));
    }
    return OK;
}

static Status open_table(World *world, BodyFile *file)
{
    TextReader reader;
    Status status = text_open(file->path, &reader);
    if (!status) {
        status = host_allocate(1, sizeof(Table), &file->state);
    }
    if (!status) {
        status = count_share(world, &reader, file->state);
    }
    text_close(&reader);
    TRY(world_agree(world, status));

    Table *table = file->state;
    TRY(world_reduce(world, (int64_t *)table->before, 2 * (int)(table->blocks + 1), REDUCE_SUM));
    for (int64_t block = 0; block < table->blocks; block++) {
        table->before[block + 1].rows += table->before[block].rows;
        table->before[block + 1].lines += table->before[block].lines;
    }
    file->format_name = "text";
    file->header.count = table->before[table->blocks].rows;
    file->header.of_type[DEFAULT_BODY_TYPE] = file->header.count;
    if (table->columns.doubtful_line) {
        log_warning(&world->log,
                    "%s: reading the columns as '%sm x y z vx vy vz'; if line %" PRId64
                    " is a header, give it those names",
                    file->path, table->columns.of[FIELD_ID] < 0 ? "" : "id ",
                    table->columns.doubtful_line);
    }
    if (table->columns.unused > 0) {
        log_warning(&world->log, "%s: ignoring %d column%s besides m, x, y, z, vx, vy, vz and id",
                    file->path, table->columns.unused, table->columns.unused > 1 ? "s" : "");
    }
    return OK;
}

static Status read_rows(TextReader *reader, const Table *table, Bodies *bodies)
{
    int64_t block = 0;
    while (table->before[block + 1].rows <= bodies->range.first) {
        block++;
    }
    TRY(text_seek(reader, table->start + block * BLOCK_BYTES));
    reader->line = table->before[block].lines;

    for (int64_t i = table->before[block].rows - bodies->range.first; i < bodies->range.count;) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            return bad_input("%s: the file shrank while it was read", reader->path);
        }
        if (cells_line_is_blank(line)) {
            continue;
        }
        if (i >= 0) {
            TRY(text_at_line(reader, text_columns_read(&table->columns, line, bodies, i)));
        }
        i++;
    }
    return OK;
}

static Status read_table(const BodyFile *file, Bodies *bodies)
{
    TextReader reader;
    Status status = text_open(file->path, &reader);
    if (!status) {
        status = read_rows(&reader, file->state, bodies);
    }
    text_close(&reader);
    return status;
}

static void close_table(BodyFile *file)
{
    Table *table = file->state;
    if (table) {
        free(table->before);
        free(table);
    }
}

const BodyFormat TEXT_FORMAT = {recognise, open_table, read_table, close_table};
