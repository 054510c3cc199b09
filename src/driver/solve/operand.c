#include "driver/solve/operand.h"

#include "io/matrices/matrix_name.h"
#include "kernels/dense/matrix_math.h"

#include <inttypes.h>

enum { STENCIL_POINTS = 7 };

static int64_t poisson_row(const RowRecipe *recipe, int64_t row, int64_t *columns, double *values)
{
    const int64_t *sizes = recipe->sizes;
    int64_t plane = sizes[0] * sizes[1];
    int64_t x = row % sizes[0];
    int64_t y = row / sizes[0] % sizes[1];
    int64_t z = row / plane;
    const struct {
        bool is_inside;
        int64_t offset;
    } points[STENCIL_POINTS] = {
        {z > 0, -plane},
        {y > 0, -sizes[0]},
        {x > 0, -1},
        {true, 0},
        {x + 1 < sizes[0], 1},
        {y + 1 < sizes[1], sizes[0]},
        {z + 1 < sizes[2], plane},
    };
    int64_t length = 0;
    for (int p = 0; p < STENCIL_POINTS; p++) {
        if (columns && points[p].is_inside) {
            columns[length] = row + points[p].offset;
            values[length] = points[p].offset == 0 ? 6 : -1;
        }
        length += points[p].is_inside;
    }
    return length;
}

/* Along each axis, the points of the first and of the last layer lack a neighbour. */
static int64_t poisson_count(const RowRecipe *recipe, int64_t row)
{
    int64_t count = STENCIL_POINTS * row;
    for (int64_t axis = 0, layer = 1; axis < 3; layer *= recipe->sizes[axis++]) {
        int64_t period = layer * recipe->sizes[axis];
        int64_t rest = row % period;
        count -=
            row / period * 2 * layer + size_min(rest, layer) + size_max(0, rest - period + layer);
    }
    return count;
}

RowRecipe operand_poisson(int64_t x, int64_t y, int64_t z)
{
    return (RowRecipe){{x, y, z}, 0, poisson_row, poisson_count};
}

bool operand_is_poisson(const Operand *operand)
{
    return operand->recipe.make_row == poisson_row;
}

static int64_t random_row(const RowRecipe *recipe, int64_t row, int64_t *columns, double *values)
{
    for (int64_t column = 0; columns && column < recipe->sizes[0]; column++) {
        columns[column] = column;
        values[column] = entry_random(recipe->key, row, column);
    }
    return recipe->sizes[0];
}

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
    operand->recipe = operand_poisson(sizes[0], sizes[1], sizes[2]);
    operand->file = (MatrixFile){.rows = rows, .columns = rows, .listed = STENCIL_POINTS * rows};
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
    operand->recipe = (RowRecipe){{file->columns}, key, random_row, NULL};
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
    if (operand_is_poisson(vector)) {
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

Status operand_make_slab(World *world, const Operand *matrix, bool fills, SparseSlab *slab)
{
    return matrix->recipe.make_row ? sparse_slab_generate(world, &matrix->recipe, fills, slab)
                                   : sparse_slab_read(world, &matrix->file, fills, slab);
}

Status operand_read_vector(World *world, const Operand *vector, MatrixBlock *block)
{
    Range rows = block->own.rows;
    double *values = block->data;
    bool is_row = vector->file.columns > 1;
    if (vector->recipe.make_row) {
        for (int64_t row = rows.first; row < range_end(rows); row++) {
            values[row - rows.first] =
                entry_random(vector->recipe.key, is_row ? 0 : row, is_row ? row : 0);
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
