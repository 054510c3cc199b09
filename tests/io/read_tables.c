/* read_tables LIST: reads many tables in one launch, for batch.py. Each line of the list is a
 * command line, with tabs between its words. For each, every rank adds a line to `read.RANK`:
 * "refused" and the message, or "read", the units, G, the columns and the rank's own rows. */
#include "driver/process.h"
#include "io/bodies/body_file.h"
#include "io/matrices/csr_file.h"
#include "nbody/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 16 };

typedef struct {
    BodyReading reading;
    bool is_matrix;
    bool is_csr;
} Settings;

static const Option OPTIONS[] = {
    {"matrix", OPTION_FLAG, offsetof(Settings, is_matrix), .help = "It is one."},
    {"csr", OPTION_FLAG, offsetof(Settings, is_csr), .help = "A matrix, read as solve does."},
    {"units", OPTION_CHOICE, offsetof(Settings, reading.units), .choices = UNITS_NAMES},
    {0},
};

static Range own_rows(const World *world, int64_t rows)
{
    return range_part((Range){0, rows}, world->size, world->rank);
}

static void print_values(const double *values, int64_t count, FILE *out)
{
    for (int64_t i = 0; i < count; i++) {
        fprintf(out, " %.17g", values[i]);
    }
}

static Status read_bodies(World *world, const char *path, const BodyReading *reading, FILE *out)
{
    BodyFile file;
    Memory memory = {0};
    Bodies bodies;
    Status status = body_file_open(world, path, reading, &file);
    bodies_take(&memory, status ? (Range){0} : own_rows(world, file.header.count), &bodies);
    status = status_first(status, memory_check(&memory));
    status = status ? status : body_file_read(world, &file, &bodies);
    if (!status) {
        const BodyHeader *header = &file.header;
        fprintf(out, "read %s %.17g 7", UNITS_NAMES[header->units],
                isnan(header->gravity) ? UNITS[header->units].gravity : header->gravity);
    }
    for (int64_t i = 0; !status && i < bodies.range.count; i++) {
        print_values(&bodies.mass[i], 1, out);
        print_values(&bodies.position[3 * i], 3, out);
        print_values(&bodies.velocity[3 * i], 3, out);
    }
    memory_release(&memory);
    body_file_close(&file);
    return status;
}

static Status read_matrix(World *world, const char *path, const TableOptions *table, FILE *out)
{
    MatrixFile file;
    Status status = matrix_file_open(world, path, table, &file);
    Window own = {own_rows(world, status ? 0 : file.rows), {0, file.columns}};
    MatrixBlock block = {PRECISION_DOUBLE, file.rows, file.columns, own, file.columns, NULL};
    int64_t count = own.rows.count * file.columns;
    status = status ? status : host_allocate(count, sizeof(double), &block.data);
    status = status ? status : matrix_file_read(world, &file, &block);
    if (!status) {
        fprintf(out, "read nbody 1 %" PRId64, file.columns);
        print_values(block.data, count, out);
    }
    free(block.data);
    matrix_file_close(&file);
    return status;
}

static Status read_csr(World *world, const char *path, const TableOptions *table, FILE *out)
{
    MatrixFile file;
    CsrMatrix csr = {0};
    Status status = matrix_file_open(world, path, table, &file);
    if (!status) {
        csr_set_shape(&csr, file.rows, file.columns, world->size);
        status = csr_read(world, &file, true, &csr);
    }
    if (!status) {
        fprintf(out, "read nbody 1 %" PRId64, file.columns);
    }
    for (int64_t at = 0; !status && at < csr.rows.count * file.columns; at++) {
        print_values(&(double){csr_entry(&csr, at / file.columns, at % file.columns)}, 1, out);
    }
    csr_free(&csr);
    matrix_file_close(&file);
    return status;
}

static Status read_one(World *world, char *line, FILE *out)
{
    char *words[MOST_WORDS];
    int count = 0;
    while (line && count < MOST_WORDS) {
        words[count++] = strsep(&line, "\t");
    }
    Settings settings = {0};
    TableOptions *table = &settings.reading.table;
    Options options = {.groups = {{"", OPTIONS, &settings}, table_options_of_either(table)}};
    const char *path;
    TRY(options_parse(&options, count, words, &path));
    Status status = settings.is_csr      ? read_csr(world, path, table, out)
                    : settings.is_matrix ? read_matrix(world, path, table, out)
                                         : read_bodies(world, path, &settings.reading, out);
    if (status && status->code != EXIT_BAD_INPUT) {
        return status;
    }
    fprintf(out, "%s%s\n", status ? "refused " : "", status ? status->message : "");
    status_free(status);
    return OK;
}

static Status read_all(World *world, const char *list)
{
    Path path;
    FILE *out;
    TRY(path_format(path, "read.%d", world->rank));
    TRY(path_open_output(path, &out));
    TextReader reader;
    Status status = text_open(list, &reader);
    for (char *line = ""; !status && line;) {
        status = text_next(&reader, &line);
        status = status || !line ? status : read_one(world, line, out);
    }
    text_close(&reader);
    return status_first(status, path_close_output(path, out));
}

int main(int argc, char **argv)
{
    World world;
    Status status = process_start(&argc, &argv, &world);
    world.log.speaks = false;
    return process_finish(&world, status ? status : read_all(&world, argv[1]));
}
