#include "driver/solve/modes.h"

#include "sparse/reorder/input_order.h"

#include <inttypes.h>

bool modes_are_given(const SolveSettings *settings)
{
    return settings->block_size > 0 || *settings->operands[OPERAND_COORDINATES] ||
           *settings->operands[OPERAND_NEAR_NULL];
}

static Status describe_coordinates(const Operand *places, const Operand *matrix,
                                   NearNullSpace *modes)
{
    const MatrixFile *file = &places->file;
    if (file->columns < 2 || file->columns > 3 || file->rows * file->columns != matrix->file.rows) {
        return bad_input(
            "%s: is %s, but --coordinates needs a row of 2 or 3 for each node, with one "
            "for each of the %" PRId64 " rows of %s; leave out the nodes whose "
            "unknowns were eliminated",
            places->name, matrix_file_shape(file).text, matrix->file.rows, matrix->name);
    }
    if (modes->block_size > 0 && modes->block_size != file->columns) {
        return bad_input("%s: has %" PRId64
                         " coordinates for each node, but --block-size is %" PRId64
                         "; for unknowns that are not displacements, give --near-null",
                         places->name, file->columns, modes->block_size);
    }
    *modes = (NearNullSpace){file->columns, rigid_mode_count(file->columns), NULL};
    return OK;
}

static Status describe_vectors(const Operand *vectors, const Operand *matrix, NearNullSpace *modes)
{
    const MatrixFile *file = &vectors->file;
    modes->count = file->columns;
    return file->rows == matrix->file.rows && file->columns >= 1 && file->columns <= NEAR_NULL_LIMIT
               ? OK
               : bad_input("%s: is %s, but --near-null needs 1 to %d columns of %" PRId64
                           " rows, as %s has",
                           vectors->name, matrix_file_shape(file).text, NEAR_NULL_LIMIT,
                           matrix->file.rows, matrix->name);
}

Status modes_describe(const SolveSettings *settings, const Operand *operands, NearNullSpace *modes)
{
    const Operand *matrix = &operands[OPERAND_A];
    const Operand *places = &operands[OPERAND_COORDINATES];
    const Operand *vectors = &operands[OPERAND_NEAR_NULL];
    const Operand *given = places->name ? places : vectors;
    *modes = (NearNullSpace){.block_size = size_max(0, settings->block_size)};
    if (given->name && !given->file.format) {
        return bad_input("%s: is a recipe, and the near-null vectors need a file", given->name);
    }
    if (modes->block_size > 0 && matrix->file.rows % modes->block_size != 0) {
        return bad_input("%s: has %" PRId64 " rows, which are no multiple of --block-size %" PRId64,
                         matrix->name, matrix->file.rows, modes->block_size);
    }
    return places->name    ? describe_coordinates(places, matrix, modes)
           : vectors->name ? describe_vectors(vectors, matrix, modes)
                           : OK;
}

static double *take_vectors(Memory *memory, int64_t rows, NearNullSpace modes)
{
    double *vectors = NULL;
    MEMORY_TAKE_IN(memory, IN_HOST, vectors, rows * modes.count);
    return vectors;
}

void modes_count_memory(Memory *counter, int64_t rows, NearNullSpace modes)
{
    take_vectors(counter, rows, modes);
}

static Status read_rows(World *world, const Operand *operand, Range rows, double *values)
{
    const MatrixFile *file = &operand->file;
    MatrixBlock block = {PRECISION_DOUBLE,           file->rows,    file->columns,
                         {rows, {0, file->columns}}, file->columns, values};
    TRY(world_agree(world, matrix_file_read(world, file, &block)));
    int64_t at = 0;
    while (at < rows.count * file->columns && isfinite(values[at])) {
        at++;
    }
    return world_agree(world, at == rows.count * file->columns
                                  ? OK
                                  : bad_input("%s: row %" PRId64 ": %g is not a finite number",
                                              operand->name, rows.first + at / file->columns + 1,
                                              values[at]));
}

/* The rotations are about a corner of the nodes' box, so that a distant origin costs no digits. */
static Status find_rigid_modes(World *world, Memory *scratch, const Operand *places, Range rows,
                               NearNullSpace modes, double *vectors)
{
    int64_t size = modes.block_size;
    Range nodes = {rows.first / size, size_divide_up(range_end(rows), size) - rows.first / size};
    double *x = NULL;
    double corner[] = {-INFINITY, -INFINITY, -INFINITY};
    MEMORY_TAKE_IN(scratch, IN_HOST, x, nodes.count * size);
    TRY(world_agree(world, memory_check(scratch)));
    TRY(read_rows(world, places, nodes, x));
    for (int64_t at = 0; at < nodes.count * size; at++) {
        corner[at % size] = fmax(corner[at % size], x[at]);
    }
    TRY(world_max_real(world, corner, (int)size));
    for (int64_t at = 0; at < nodes.count * size; at++) {
        x[at] -= corner[at % size];
    }
    for (int64_t i = 0; i < rows.count; i++) {
        int64_t row = rows.first + i;
        rigid_modes_at(x + (row / size - nodes.first) * size, size, row % size,
                       vectors + i * modes.count);
    }
    return OK;
}

static Status reorder_vectors(World *world, Memory *scratch, const CsrMatrix *csr, int64_t count,
                              double *vectors)
{
    double *before = NULL;
    double *after = NULL;
    MEMORY_TAKE_IN(scratch, IN_HOST, before, csr->rows.count);
    MEMORY_TAKE_IN(scratch, IN_HOST, after, csr->rows.count);
    TRY(world_agree(world, memory_check(scratch)));
    for (int64_t v = 0; v < count; v++) {
        for (int64_t i = 0; i < csr->rows.count; i++) {
            before[i] = vectors[i * count + v];
        }
        TRY(vector_from_input_order(world, csr, before, after));
        for (int64_t i = 0; i < csr->rows.count; i++) {
            vectors[i * count + v] = after[i];
        }
    }
    return OK;
}

Status modes_read(World *world, const Operand *operands, const CsrMatrix *csr, Memory *memory,
                  NearNullSpace *modes)
{
    if (modes->count == 0) {
        return OK;
    }
    double *vectors = take_vectors(memory, csr->rows.count, *modes);
    TRY(world_agree(world, memory_check(memory)));
    modes->vectors = vectors;
    const Operand *places = &operands[OPERAND_COORDINATES];
    Memory scratch = {0};
    Status status = places->name
                        ? find_rigid_modes(world, &scratch, places, csr->rows, *modes, vectors)
                        : read_rows(world, &operands[OPERAND_NEAR_NULL], csr->rows, vectors);
    if (!status && csr->input_rows) {
        status = reorder_vectors(world, &scratch, csr, modes->count, vectors);
    }
    memory_release(&scratch);
    return status;
}

static Array array_of(const CsrMatrix *csr, NearNullSpace modes)
{
    return (Array){"NearNull",
                   VALUE_REAL,
                   (int)modes.count,
                   csr->row_layout.elements,
                   csr->rows,
                   (double *)modes.vectors,
                   false};
}

Status modes_save(const CsrMatrix *csr, NearNullSpace modes, CheckpointContents *contents)
{
    return modes.count > 0 ? checkpoint_add_array(contents, array_of(csr, modes)) : OK;
}

Status modes_load(World *world, Checkpoint *checkpoint, const CsrMatrix *csr, Memory *memory,
                  NearNullSpace *modes)
{
    if (modes->count == 0) {
        return OK;
    }
    modes->vectors = take_vectors(memory, csr->rows.count, *modes);
    TRY(world_agree(world, memory_check(memory)));
    return world_agree(world, checkpoint_read_array(checkpoint, array_of(csr, *modes)));
}
