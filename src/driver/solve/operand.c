#include "driver/solve/operand.h"

#include "io/matrices/csr_file.h"
#include "io/matrices/matrix_name.h"
#include "kernels/common/random.h"
#include "sparse/assembly.h"
#include "sparse/spmv.h"

#include <inttypes.h>

static Status open_poisson(Operand *operand)
{
    int64_t sizes[3];
    if (!matrix_name_sizes(operand->name, POISSON_PREFIX, 3, MATRIX_SIDE_LIMIT, sizes)) {
        return bad_input("%s: is not of the form poisson:NXxNYxNZ, with 1 to 2^30 points in all",
                         operand->name);
    }
    if (sizes[0] * sizes[1] > MATRIX_SIDE_LIMIT / sizes[2]) {
        return bad_input("%s: is too large; a grid has 1 to 2^30 points in all", operand->name);
    }
    int64_t rows = sizes[0] * sizes[1] * sizes[2];
    operand->generator = generator_poisson(sizes[0], sizes[1], sizes[2]);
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

Status operand_make_csr(World *world, const Operand *matrix, bool fills, CsrMatrix *csr)
{
    return matrix->generator.make_row ? csr_generate(world, &matrix->generator, fills, csr)
                                      : csr_read(world, &matrix->file, fills, csr);
}

Status operand_read_vector(World *world, const Operand *vector, MatrixBlock *block)
{
    Range rows = block->own.rows;
    double *values = block->data;
    bool is_row = vector->file.columns > 1;
    if (vector->generator.make_row) {
        for (int64_t row = rows.first; row < range_end(rows); row++) {
            values[row - rows.first] =
                entry_random(vector->generator.key, is_row ? 0 : row, is_row ? row : 0);
        }
        return OK;
    }
    TRY(matrix_file_read(world, &vector->file, block));
    int64_t i = 0;
    while (i < rows.count && isfinite(values[i])) {
        i++;
    }
    return world_agree(world, i == rows.count
                                  ? OK
                                  : bad_input("%s: element %" PRId64 ": %g is not a finite number",
                                              vector->name, rows.first + i + 1, values[i]));
}

void operand_count_memory(Memory *counter, SlabSize size, bool from_file)
{
    csr_count_memory(counter, size);
    if (from_file) {
        assembly_count_memory(counter, size.nonzeros);
    }
}
