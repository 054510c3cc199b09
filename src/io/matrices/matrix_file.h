/* Files of matrices, in any format that is recognised by its content. No rank holds more than the
 * entries that it asks for, and a bounded piece. */
#pragma once

#include "base/quantity.h"
#include "comm/world.h"
#include "dense/matrix_block.h"
#include "io/text/table_options.h"
#include "sparse/csr.h"

typedef struct MatrixFormat MatrixFormat;

typedef struct {
    Path path;
    Path dataset; /* in an HDF5 file, or the number of an object of PETSc; else empty */
    TableOptions table;
    const char *format_name;
    int64_t rows;
    int64_t columns;
    bool is_vector;  /* it has one dimension, and counts as one column */
    bool is_single;  /* its entries are floats of at most 32 bits */
    bool is_sparse;  /* entries that it leaves out are zero, and those that it repeats add up */
    int64_t listed;  /* entries of a sparse one, as if all had a mirror image where some do */
    bool by_columns; /* a sparse one lists its entries a column at a time */
    int64_t right_hand_side; /* the `dataset` of a vector that is stored with it as b; else 0 */
    const MatrixFormat *format;
    void *state; /* the format's; one allocation unless it has `close` */
} MatrixFile;

/* Entries that follow each other along a row, or down a column. */
typedef struct {
    int64_t row;
    int64_t column;
    int64_t count;
    bool downwards;
    const double *values;
} MatrixRun;

typedef struct {
    Window window;
    Status (*visit)(void *context, MatrixRun run);
    void *context;
} MatrixScan;

/* Entries that a reader may hold at once. */
enum { MATRIX_PIECE = 1 << 20 };

struct MatrixFormat {
    bool (*recognise)(const unsigned char *head, size_t bytes);

    /* Collective. Fills in the description, having checked it against the file's size. It may hand
     * the file over to another format, as sparse_arrays.h does. */
    Status (*open)(World *world, MatrixFile *file);

    /* Collective. Visits the entries in the window, which may be empty. Repeats of one come in the
     * file's order. */
    Status (*scan)(World *world, const MatrixFile *file, const MatrixScan *scan);

    /* Frees what the state holds. May be NULL. */
    void (*close)(MatrixFile *file);

    /* For a sparse file; see matrix_file_deal. The window is the whole matrix. A format of
     * text refuses a value that is not finite, since only it knows the line. */
    Status (*deal)(World *world, const MatrixFile *file, const MatrixScan *scan);
};

extern const MatrixFormat NPY_FORMAT;
extern const MatrixFormat NPZ_FORMAT;
extern const MatrixFormat PETSC_FORMAT;
extern const MatrixFormat H5_MATRIX_FORMAT;
extern const MatrixFormat MARKET_FORMAT;
extern const MatrixFormat CSV_FORMAT;

/* Whether the name or the content marks it as a matrix. A plain table or HDF5 file does not. */
bool matrix_file_is_marked(const char *name);

/* Whether it would be read as CSV. A recipe or a missing file would not. */
bool matrix_file_is_table(const char *name);

/* Collective. `name` is as in io/matrices/matrix_name.h. Call matrix_file_close afterwards, also if
 * this fails. */
Status matrix_file_open(World *world, const char *name, const TableOptions *table,
                        MatrixFile *file);
void matrix_file_close(MatrixFile *file);

/* Describes the recipe random:MxN, which has no format and cannot be read. */
Status matrix_file_random(const char *name, MatrixFile *file);

/* Such as "3x4", for messages. */
ShortText matrix_file_shape(const MatrixFile *file);

/* Collective. Fills a block on the host, which starts zeroed. A vector may be read as a row. */
Status matrix_file_read(World *world, const MatrixFile *file, MatrixBlock *block);

/* Collective. Visits each entry on one rank: whichever reads it at the least cost. */
Status matrix_file_deal(World *world, const MatrixFile *file,
                        Status (*visit)(void *context, MatrixRun run), void *context);

/* Collective. Reads and checks the whole file, as if for that precision. */
Status matrix_file_count(World *world, const MatrixFile *file, Precision precision,
                         int64_t *nonzeros);

/* For formats: the refusals of complex numbers, and of an array with so many dimensions. */
__attribute__((returns_nonnull)) Status matrix_file_complex(void);
__attribute__((returns_nonnull)) Status matrix_file_dimensions(int64_t dimensions);
