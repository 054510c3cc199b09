#include "driver/solve/operand.h"

#include "io/matrices/csr_file.h"
#include "io/matrices/matrix_name.h"
#include "kernels/common/random.h"
#include "sparse/assembly.h"
#include "sparse/reorder/input_order.h"

#include <inttypes.h>
#include <stdlib.h>

static Status open_poisson(Operand *operand)
{
    int64_t sizes[3];
    if (!matrix_name_sizes(operand->name, POISSON_PREFIX, 3, SPARSE_ROW_LIMIT, sizes)) {
        return bad_input("%s: is not of the form poisson:NXxNYxNZ, with 1 to 2^40 points in all",
                         operand->name);
    }
    if (sizes[0] > SPARSE_ROW_LIMIT / sizes[1] / sizes[2]) {
        return bad_input("%s: is too large; a grid has 1 to 2^40 points in all", operand->name);
    }
    int64_t rows = sizes[0] * sizes[1] * sizes[2];
    operand->generator = generator_poisson(sizes[0], sizes[1], sizes[2],
                                           reorder_is_considered(operand->reordering, rows));
    operand->file =
        (MatrixFile){.rows = rows, .columns = rows, .listed = POISSON_STENCIL_POINTS * rows};
    return OK;
}

Status operand_open(World *world, const char *name, const TableOptions *table, uint64_t key,
                    Operand *operand)
{
    MatrixFile *file = &operand->file;
    operand->name = name;
    if (!matrix_name_is_recipe(name)) {
        return matrix_file_open(world, name, table, file);
    }
    if (strstr(name, POISSON_PREFIX) == name) {
        return open_poisson(operand);
    }
    TRY(matrix_file_random(name, file));
    file->listed = file->rows * file->columns;
    operand->generator = generator_random(file->columns, key);
    return OK;
}

static Status name_right_hand_side(const MatrixFile *file, Path name)
{
    return path_format(name, "%s:%" PRId64, file->path, file->right_hand_side);
}

Status operand_default_right_hand_side(const Operand *matrix, Path b)
{
    return !*b && matrix->file.right_hand_side ? name_right_hand_side(&matrix->file, b) : OK;
}

Status operand_take_right_hand_side(World *world, Operand *b)
{
    if (!b->file.right_hand_side) {
        return OK;
    }
    Path name;
    TRY(name_right_hand_side(&b->file, name));
    matrix_file_close(&b->file);
    return matrix_file_open(world, name, &(TableOptions){0}, &b->file);
}

Status operand_check_matrix(const Operand *matrix)
{
    const MatrixFile *file = &matrix->file;
    if (file->rows != file->columns) {
        return bad_input("%s: is %s, and solve needs a square matrix", matrix->name,
                         matrix_file_shape(file).text);
    }
    return file->rows > 0 ? OK : bad_input("%s: has no rows", matrix->name);
}

/* Zero if it has none of the matrix's size. */
static int64_t count_vectors(const Operand *vectors, const Operand *matrix)
{
    const MatrixFile *file = &vectors->file;
    return file->rows == matrix->file.rows ? file->columns
                                           : file->rows == 1 && file->columns == matrix->file.rows;
}

static Status refuse_poisson(const Operand *vectors, const char *role)
{
    return generator_is_poisson(&vectors->generator)
               ? bad_input("%s: is a matrix, and cannot be the %s", vectors->name, role)
               : OK;
}

Status operand_count_right_hand_sides(const Operand *b, const Operand *matrix, int64_t *columns)
{
    TRY(refuse_poisson(b, "right-hand side"));
    *columns = count_vectors(b, matrix);
    if (*columns == 0) {
        return bad_input("%s: is %s, but the right-hand side must be one vector of %" PRId64
                         ", or a column of that for each system, as %s is %s%s",
                         b->name, matrix_file_shape(&b->file).text, matrix->file.rows, matrix->name,
                         matrix_file_shape(&matrix->file).text,
                         b->file.columns == matrix->file.rows ? "; transpose it" : "");
    }
    return *columns <= COLUMN_LIMIT
               ? OK
               : bad_input("%s: has %" PRId64
                           " columns, and a solve takes at most %d right-hand sides",
                           b->name, *columns, COLUMN_LIMIT);
}

Status operand_check_guess(const Operand *guess, const Operand *matrix, int64_t columns)
{
    TRY(refuse_poisson(guess, "initial guess"));
    if (count_vectors(guess, matrix) == columns) {
        return OK;
    }
    char count[32];
    snprintf(count, sizeof count, "%" PRId64 " columns", columns);
    return bad_input("%s: is %s, but the initial guess must be %s of %" PRId64
                     ", like the right-hand side",
                     guess->name, matrix_file_shape(&guess->file).text,
                     columns == 1 ? "one vector" : count, matrix->file.rows);
}

double operand_guess_nonzeros(const Operand *matrix)
{
    return (double)size_max(matrix->file.listed, matrix->file.rows);
}

bool operand_may_be_reordered(const Operand *matrix, int64_t rows)
{
    return generator_exists(&matrix->generator) ? grid_is_reordered(&matrix->generator.grid)
                                                : reorder_is_considered(matrix->reordering, rows);
}

Status operand_make_csr(World *world, const Operand *matrix, bool fills, CsrMatrix *csr)
{
    if (generator_exists(&matrix->generator)) {
        return csr_generate(world, &matrix->generator, fills, csr);
    }
    TRY(csr_read(world, &matrix->file, fills, csr));
    return fills ? csr_reorder(world, matrix->reordering, csr) : OK;
}

/* The rows whose numbers in the input are those of the rank's, one after another. */
static Status read_file(World *world, const Operand *vectors, const CsrMatrix *csr, int64_t columns,
                        double *values)
{
    Range rows = csr->rows;
    MatrixBlock block = {
        PRECISION_DOUBLE, csr->row_layout.elements, columns, {rows, {0, columns}}, columns, values};
    TRY(matrix_file_read(world, &vectors->file, &block));
    int64_t at = 0;
    while (at < rows.count * columns && isfinite(values[at])) {
        at++;
    }
    char column[40] = "";
    if (columns > 1) {
        snprintf(column, sizeof column, " of column %" PRId64, at % columns + 1);
    }
    return world_agree(
        world, at == rows.count * columns
                   ? OK
                   : bad_input("%s: element %" PRId64 "%s: %g is not a finite number",
                               vectors->name, rows.first + at / columns + 1, column, values[at]));
}

Status operand_read_vectors(World *world, const Operand *vectors, const CsrMatrix *csr,
                            int64_t columns, double *values)
{
    if (generator_exists(&vectors->generator)) {
        bool is_row = vectors->file.columns > columns;
        for (int64_t c = 0; c < columns; c++) {
            for (int64_t i = 0; i < csr->rows.count; i++) {
                int64_t row = csr_input_row(csr, i);
                values[c * csr->rows.count + i] =
                    entry_random(vectors->generator.key, is_row ? 0 : row, is_row ? row : c);
            }
        }
        return OK;
    }
    if (!csr->input_rows && columns == 1) {
        return read_file(world, vectors, csr, 1, values);
    }
    double *as_read = NULL;
    Status status = world_agree(world, ALLOCATE(as_read, columns * csr->rows.count));
    status = status ? status : read_file(world, vectors, csr, columns, as_read);
    status = status ? status : vectors_from_table(world, csr, columns, as_read, values);
    free(as_read);
    return status;
}

/* Reordering holds two copies of the rows, which is less than reading them takes. */
void operand_count_memory(Memory *counter, const Operand *matrix, Slabs row_layout, SlabSize size,
                          bool has_rows)
{
    csr_count_memory(counter, size, has_rows,
                     operand_may_be_reordered(matrix, row_layout.elements));
    if (!generator_exists(&matrix->generator)) {
        assembly_count_memory(counter, size.nonzeros);
    }
}
