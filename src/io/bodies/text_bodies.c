/* Bodies as a text table. */
#include "io/bodies/body_file.h"
#include "io/bodies/text_joins.h"
#include "io/bodies/text_units.h"
#include "io/text/index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_ROWS = 16, LAST_FIELD = FIELD_VX + 2 };

static const char MCLUSTER[] = "#Mass_[Msun]";

typedef struct {
    Columns columns;
    TextIndex index;
    Labels comment; /* room for its words */
} Table;

static bool recognise(const unsigned char *head, size_t bytes)
{
    return text_recognise(head, bytes);
}

static Status find_columns(BodyFile *file, TextReader *reader)
{
    TRY(text_open(file->path, reader));
    TRY(host_allocate(1, sizeof(Table), &file->state));
    Columns *columns = &((Table *)file->state)->columns;
    Status status = text_columns_find(reader, &file->reading.table, columns);

    /* Bare numbers could be either, so here the name has to decide. */
    file->may_be_matrix = !columns->speaks_of_bodies && (path_has_extension(file->path, ".csv") ||
                                                         path_has_extension(file->path, ".tsv") ||
                                                         path_has_extension(file->path, ".mtx"));
    return status;
}

static Status pass_row(void *context, int64_t row, const char *line)
{
    (void)context, (void)row, (void)line;
    return OK;
}

/* Comments below the last row may state units too. */
static Status find_units(Log *log, BodyFile *file, TextReader *reader)
{
    Table *table = file->state;
    TRY(text_index_read(&table->index, reader, (Range){table->index.rows - 1, 1}, pass_row, NULL));
    for (;;) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            return text_units_resolve(log, &table->columns, file);
        }
        TRY(*line ? text_heading_add_prose(&table->columns.heading, line) : OK);
    }
}

/* The masses are added as integers, which any number of ranks sums alike. */
enum { MASS_QUANTA = 1 << 30 };

/* How the rows compare with the first. */
typedef struct {
    const Columns *columns;
    double first[FIELD_ID];
    int64_t tallies[3];
} Comparison;

enum { OTHER_MASSES, OTHER_LASTS, TOTAL_MASS };

static Status compare_row(void *context, int64_t row, const char *line)
{
    Comparison *comparison = context;
    double values[FIELD_ID];
    TRY(text_columns_parse(comparison->columns, line, values));
    if (row == 0) {
        memcpy(comparison->first, values, sizeof values);
    }
    comparison->tallies[OTHER_MASSES] += values[FIELD_MASS] != comparison->first[FIELD_MASS];
    comparison->tallies[OTHER_LASTS] += values[LAST_FIELD] != comparison->first[LAST_FIELD];
    comparison->tallies[TOTAL_MASS] += llrint(fmin(fabs(values[FIELD_MASS]), 2) * MASS_QUANTA);
    return OK;
}

/* Collective. Compares the first `rows`, shared among the ranks. */
static Status compare_rows(World *world, TextReader *reader, const Table *table, int64_t rows,
                           Comparison *comparison)
{
    *comparison = (Comparison){.columns = &table->columns};
    Status status = text_index_read(&table->index, reader, (Range){0, 1}, compare_row, comparison);
    comparison->tallies[TOTAL_MASS] = 0;
    Range share =
        range_part((Range){0, size_min(rows, table->index.rows)}, world->size, world->rank);
    status =
        status ? status : text_index_read(&table->index, reader, share, compare_row, comparison);
    TRY(world_agree(world, status));
    return world_reduce(world, comparison->tallies, COUNT_OF(comparison->tallies), REDUCE_SUM);
}

static bool ends_in_constant(const Comparison *comparison)
{
    return comparison->first[LAST_FIELD] > 0 && comparison->tallies[OTHER_LASTS] == 0;
}

/* Many codes put the mass in the last column. Without a header, that can be detected only if all
 * masses are equal. */
static Status check_order(World *world, TextReader *reader, const Table *table)
{
    Comparison comparison;
    TRY(compare_rows(world, reader, table, FEW_ROWS, &comparison));
    if (ends_in_constant(&comparison)) {
        TRY(compare_rows(world, reader, table, table->index.rows, &comparison));
    }
    if (!ends_in_constant(&comparison) || comparison.tallies[OTHER_MASSES] == 0) {
        return OK;
    }
    const char *id = table->columns.match.of[FIELD_ID] >= 0 ? "id," : "";
    const char *label = table->columns.heading.label_columns > 0 ? "-," : "";
    return bad_input("%s: has no header, and its last column is %g throughout, as a mass would be; "
                     "give --columns %s%sx,y,z,vx,vy,vz,m or --columns %s%sm,x,y,z,vx,vy,vz",
                     reader->path, comparison.first[LAST_FIELD], label, id, label, id);
}

/* McLuster writes the same header in N-body units, in which the total mass is 1. */
static Status check_mcluster(World *world, TextReader *reader, const Table *table)
{
    Comparison comparison;
    TRY(compare_rows(world, reader, table, table->index.rows, &comparison));
    double mass = (double)comparison.tallies[TOTAL_MASS] / MASS_QUANTA;
    double rounding = 1e-6 * (double)table->index.rows; /* it prints six decimals */
    if (table->index.rows > 1 && fabs(mass - 1) <= rounding) {
        return bad_input(
            "%s: has a total mass of 1, and McLuster writes this header in N-body units "
            "too; give --units nbody or --units cluster",
            reader->path);
    }
    return OK;
}

static Status check_comment(void *context, const char *line)
{
    Table *table = context;
    return text_joins_check_comment(&table->columns, line, &table->comment);
}

static Status read_heading(World *world, BodyFile *file, TextReader *reader)
{
    TRY(world_agree(world, find_columns(file, reader)));
    Table *table = file->state;
    const Heading *heading = &table->columns.heading;
    TRY(text_index_make(world, reader, &heading->table.dialect,
                        (CommentCheck){check_comment, table}, &table->index));
    if (table->index.rows == 0) {
        return OK;
    }
    TRY(world_agree(world, find_units(&world->log, file, reader)));
    if (file->reading.units < 0 && strncmp(heading->prose, MCLUSTER, strlen(MCLUSTER)) == 0) {
        TRY(check_mcluster(world, reader, table));
    }
    return table->columns.is_presumed ? check_order(world, reader, table) : OK;
}

static Status open_table(World *world, BodyFile *file)
{
    TextReader reader;
    Status status = read_heading(world, file, &reader);
    text_close(&reader);
    TRY(status);

    const Table *table = file->state;
    file->format_name = "text";
    file->header.count = table->index.rows;
    file->header.of_type[DEFAULT_BODY_TYPE] = file->header.count;
    const Heading *heading = &table->columns.heading;
    int unused =
        (int)heading->table.dialect.width - heading->label_columns - table->columns.match.named;
    if (heading->labels.count > 0 && unused > 0 && !*file->reading.table.columns) {
        log_warning(&world->log, "%s: ignoring %d column%s besides m, x, y, z, vx, vy, vz and id",
                    file->path, unused, unused > 1 ? "s" : "");
    }
    return OK;
}

typedef struct {
    const Columns *columns;
    Bodies *bodies;
} Reading;

static Status read_row(void *context, int64_t row, const char *line)
{
    const Reading *reading = context;
    Bodies *bodies = reading->bodies;
    return text_columns_read(reading->columns, line, bodies, row - bodies->range.first);
}

static Status read_table(const BodyFile *file, Bodies *bodies)
{
    TextReader reader;
    Status status = text_open(file->path, &reader);
    if (!status) {
        const Table *table = file->state;
        status = text_index_read(&table->index, &reader, bodies->range, read_row,
                                 &(Reading){&table->columns, bodies});
    }
    text_close(&reader);
    return status;
}

static void close_table(BodyFile *file)
{
    Table *table = file->state;
    if (table) {
        text_index_free(&table->index);
        free(table->columns.heading.prose);
        free(table);
    }
}

const BodyFormat TEXT_FORMAT = {recognise, open_table, read_table, close_table, NULL};
