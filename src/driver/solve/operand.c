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

Status operand_check_vector(const Operand *vector, const char *role, const Operand *matrix)
{
    const MatrixFile *file = &vector->file;
    if (generator_is_poisson(&vector->generator)) {
        return bad_input("%s: is a matrix, and cannot be the %s", vector->name, role);
    }
    if (size_min(file->rows, file->columns) != 1 ||
        size_max(file->rows, file->columns) != matrix->file.rows) {
        return bad_input("%s: is %s, but the %s must be one vector of %" PRId64 ", as %s is %s",
                         vector->name, matrix_file_shape(file).text, role, matrix->file.rows,
                         matrix->name, matrix_file_shape(&matrix->file).text);
    }
    return OK;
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

/* The elements whose numbers in the input are those of the rank's rows. */
static Status read_file(World *world, const Operand *vector, const CsrMatrix *csr, double *values)
{
    Range rows = csr->rows;
    MatrixBlock block = matrix_block_column(csr->row_layout.elements, rows, values);
    TRY(matrix_file_read(world, &vector->file, &block));
    int64_t i = 0;
    while (i < rows.count && isfinite(values[i])) {
        i++;
    }
    return world_agree(world, i == rows.count
                                  ? OK
                                  : bad_input("%s: element %" PRId64 ": %g is not a finite number",
                                              vector->name, rows.first + i + 1, values[i]));
}

Status operand_read_vector(World *world, const Operand *vector, const CsrMatrix *csr,
                           double *values)
{
    if (generator_exists(&vector->generator)) {
        bool is_row = vector->file.columns > 1;
        for (int64_t i = 0; i < csr->rows.count; i++) {
            int64_t row = csr_input_row(csr, i);
            values[i] = entry_random(vector->generator.key, is_row ? 0 : row, is_row ? row : 0);
        }
        return OK;
    }
    if (!csr->input_rows) {
        return read_file(world, vector, csr, values);
    }
    double *as_read = NULL;
    Status status = world_agree(world, ALLOCATE(as_read, csr->rows.count));
    status = status ? status : read_file(world, vector, csr, as_read);
    status = status ? status : vector_from_input_order(world, csr, as_read, values);
    free(as_read);
    return status;
}

/* Reordering holds two copies of the rows, which is less than reading them takes. */
void operand_count_memory(Memory *counter, const Operand *matrix, Slabs row_layout, SlabSize size)
{
    csr_count_memory(counter, size, operand_may_be_reordered(matrix, row_layout.elements));
    if (!generator_exists(&matrix->generator)) {
        assembly_count_memory(counter, size.nonzeros);
    }
}
