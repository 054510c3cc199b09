#include "io/matrices/matrix_file.h"

#include "io/checkpoint/seal.h"
#include "io/hdf5/h5.h"
#include "io/matrices/matrix_name.h"

#include <inttypes.h>
#include <stdlib.h>

enum { HEAD_BYTES = 4096 + 8 };

static const MatrixFormat *const FORMATS[] = {&NPY_FORMAT,       &NPZ_FORMAT,    &PETSC_FORMAT,
                                              &H5_MATRIX_FORMAT, &MARKET_FORMAT, &CSV_FORMAT};

static const char *next_line(const char *text)
{
    return text + strcspn(text, "\n") + (strchr(text, '\n') != NULL);
}

/* The third line opens with the type, such as RSA, and the fourth with a Fortran format. */
static bool is_harwell_boeing(const unsigned char *head, size_t bytes)
{
    char text[HEAD_BYTES + 1];
    snprintf(text, sizeof text, "%.*s", (int)bytes, (const char *)head);
    const char *type = next_line(next_line(text));
    const char *formats = next_line(type);
    return strspn(type, "RCPIQrcpiq") > 0 && strspn(type + 1, "SUHZRsuhzr") > 0 &&
           strspn(type + 2, "AEae") == 1 && type[3] == ' ' && formats[strspn(formats, " ")] == '(';
}

/* What to say of a well-known format that is not read; else NULL. */
static const char *foreign_format(const unsigned char *head, size_t bytes)
{
    if (bytes >= 19 && memcmp(head, "MATLAB", 6) == 0 && memmem(head, 19, "MAT-file", 8) &&
        !h5_recognise(head, bytes)) {
        return "is a MAT-file, but not in HDF5; save the matrix with -v7.3";
    }
    if (is_harwell_boeing(head, bytes)) {
        return "is in the Harwell-Boeing or Rutherford-Boeing format; use Matrix Market, in which "
               "the SuiteSparse collection also has its matrices";
    }
    return NULL;
}

bool matrix_file_is_marked(const char *name)
{
    Path path;
    const char *dataset;
    matrix_name_split(name, path, &dataset);
    unsigned char head[HEAD_BYTES];
    size_t got = sizeof head;
    Status status = path_read_head(path, head, &got);
    if (status) {
        status_free(status);
        return *dataset;
    }
    bool has_user_block =
        h5_recognise(head, got) && !h5_recognise(head, 8) && !seal_recognise(head, got);
    return *dataset || has_user_block || foreign_format(head, got) ||
           NPY_FORMAT.recognise(head, got) || NPZ_FORMAT.recognise(head, got) ||
           PETSC_FORMAT.recognise(head, got) || MARKET_FORMAT.recognise(head, got);
}

static Status recognise(const char *name, MatrixFile *file)
{
    const char *dataset;
    matrix_name_split(name, file->path, &dataset);
    TRY(path_format(file->dataset, "%s", dataset));
    unsigned char head[HEAD_BYTES];
    size_t got = sizeof head;
    TRY(path_read_head(file->path, head, &got));
    if (foreign_format(head, got)) {
        return bad_input("%s: %s", file->path, foreign_format(head, got));
    }
    for (int f = 0; f < COUNT_OF(FORMATS) && !file->format; f++) {
        file->format = FORMATS[f]->recognise(head, got) ? FORMATS[f] : NULL;
    }
    if (!file->format) {
        return bad_input(
            "%s: unknown format; a matrix is NumPy's .npy, SciPy's .npz, Matrix Market (also "
            "gzipped), PETSc's binary format, CSV or HDF5. Text in UTF-16 needs its byte-order "
            "mark",
            file->path);
    }
    if (*dataset && file->format != &H5_MATRIX_FORMAT && file->format != &PETSC_FORMAT) {
        return bad_input("%s: is not HDF5, so it has no dataset %s", file->path, dataset);
    }
    return OK;
}

bool matrix_file_is_table(const char *name)
{
    MatrixFile file = {0};
    status_free(*name && !matrix_name_is_recipe(name) ? recognise(name, &file) : OK);
    return file.format == &CSV_FORMAT;
}

static bool is_within_limits(const MatrixFile *file)
{
    bool may_be_long = file->is_sparse || size_min(file->rows, file->columns) == 1;
    return size_max(file->rows, file->columns) <=
           (may_be_long ? SPARSE_ROW_LIMIT : MATRIX_SIDE_LIMIT);
}

Status matrix_file_open(World *world, const char *name, const TableOptions *table, MatrixFile *file)
{
    *file = (MatrixFile){.table = *table};
    TRY(world_agree(world, recognise(name, file)));
    TRY(world_agree(world, file->format->open(world, file)));
    if (!is_within_limits(file)) {
        return world_agree(world, bad_input("%s: is %s; the limit is 2^30 rows or columns, or 2^40 "
                                            "in a sparse matrix or a vector",
                                            file->path, matrix_file_shape(file).text));
    }
    return OK;
}

void matrix_file_close(MatrixFile *file)
{
    if (file->state && file->format->close) {
        file->format->close(file);
    }
    free(file->state);
    file->state = NULL;
}

Status matrix_file_random(const char *name, MatrixFile *file)
{
    int64_t sizes[2] = {0};
    bool is_named = matrix_name_sizes(name, RANDOM_PREFIX, 2, SPARSE_ROW_LIMIT, sizes);
    *file = (MatrixFile){.rows = sizes[0], .columns = sizes[1]};
    return is_named && is_within_limits(file)
               ? OK
               : bad_input("%s: is not of the form random:ROWSxCOLUMNS, each from 1 to 2^30", name);
}

ShortText matrix_file_shape(const MatrixFile *file)
{
    ShortText shape;
    if (file->is_vector) {
        snprintf(shape.text, sizeof shape.text, "a vector of %" PRId64, file->rows);
    } else {
        snprintf(shape.text, sizeof shape.text, "%" PRId64 "x%" PRId64, file->rows, file->columns);
    }
    return shape;
}

Status matrix_file_complex(void)
{
    return bad_input("holds complex numbers; slabwise takes real matrices only");
}

Status matrix_file_dimensions(int64_t dimensions)
{
    return bad_input("has %" PRId64 " dimensions; a matrix has two, and a vector one", dimensions);
}

static Status check_range(Precision precision, int64_t row, int64_t column, double value)
{
    if (precision == PRECISION_SINGLE && isinf((float)value) && isfinite(value)) {
        return bad_input("row %" PRId64 ", column %" PRId64
                         ": %g is too large for single precision",
                         row + 1, column + 1, value);
    }
    return OK;
}

static Status scan_all(World *world, const MatrixFile *file, MatrixScan scan)
{
    return world_agree(world, file->format->scan(world, file, &scan));
}

typedef struct {
    const MatrixFile *file;
    MatrixBlock *block;
    bool turned;
} Filling;

static Status fill(void *context, MatrixRun run)
{
    const Filling *filling = context;
    MatrixBlock *block = filling->block;
    int64_t row = filling->turned ? run.column : run.row;
    int64_t column = filling->turned ? run.row : run.column;
    bool downwards = run.downwards != filling->turned;
    for (int64_t i = 0; i < run.count; i++, row += downwards, column += !downwards) {
        double value = run.values[i];
        if (filling->file->is_sparse) {
            value += matrix_block_get(block, row, column);
        }
        TRY(check_range(block->precision, row, column, value));
        matrix_block_set(block, row, column, value);
    }
    return OK;
}

Status matrix_file_read(World *world, const MatrixFile *file, MatrixBlock *block)
{
    Filling filling = {file, block, block->rows != file->rows};
    Window window = filling.turned ? window_turned(block->own) : block->own;
    return scan_all(world, file, (MatrixScan){window, fill, &filling});
}

static Window even_share(const World *world, const MatrixFile *file)
{
    Window share = {{0, file->rows}, {0, file->columns}};
    Range *cut = file->by_columns && !file->is_vector ? &share.columns : &share.rows;
    *cut = range_part(*cut, world->size, world->rank);
    return share;
}

Status matrix_file_deal(World *world, const MatrixFile *file,
                        Status (*visit)(void *context, MatrixRun run), void *context)
{
    if (!file->is_sparse) {
        return scan_all(world, file, (MatrixScan){even_share(world, file), visit, context});
    }
    MatrixScan scan = {{{0, file->rows}, {0, file->columns}}, visit, context};
    return world_agree(world, file->format->deal(world, file, &scan));
}

typedef struct {
    int64_t row;
    int64_t column;
    int64_t order;
    double value;
} Entry;

/* A sparse file's entries are kept, since its repeats may cancel. */
typedef struct {
    const MatrixFile *file;
    Precision precision;
    int64_t nonzeros;
    Entry *entries;
    int64_t count;
    int64_t capacity;
} NonzeroCount;

static Status count_run(void *context, MatrixRun run)
{
    NonzeroCount *tally = context;
    for (int64_t i = 0; i < run.count;
         i++, run.row += run.downwards, run.column += !run.downwards) {
        TRY(check_range(tally->precision, run.row, run.column, run.values[i]));
        if (tally->file->is_sparse) {
            TRY(RESERVE(tally->entries, tally->capacity, tally->count + 1));
            tally->entries[tally->count] =
                (Entry){run.row, run.column, tally->count, run.values[i]};
            tally->count++;
        } else {
            tally->nonzeros += run.values[i] != 0;
        }
    }
    return OK;
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left;
    const Entry *b = right;
    int64_t difference = a->row != b->row         ? a->row - b->row
                         : a->column != b->column ? a->column - b->column
                                                  : a->order - b->order;
    return (difference > 0) - (difference < 0);
}

static int64_t count_sums(Entry *entries, int64_t count)
{
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    int64_t nonzeros = 0;
    double sum = 0;
    for (int64_t e = 0; e < count; e++) {
        sum += entries[e].value;
        if (e + 1 == count || entries[e + 1].row != entries[e].row ||
            entries[e + 1].column != entries[e].column) {
            nonzeros += sum != 0;
            sum = 0;
        }
    }
    return nonzeros;
}

Status matrix_file_count(World *world, const MatrixFile *file, Precision precision,
                         int64_t *nonzeros)
{
    NonzeroCount tally = {.file = file, .precision = precision};
    Status status = scan_all(world, file, (MatrixScan){even_share(world, file), count_run, &tally});
    *nonzeros = tally.entries ? count_sums(tally.entries, tally.count) : tally.nonzeros;
    free(tally.entries);
    return status ? status : world_reduce(world, nonzeros, 1, REDUCE_SUM);
}
