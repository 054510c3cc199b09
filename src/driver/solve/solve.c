#include "driver/solve/solve.h"

#include "base/host.h"
#include "driver/matrix_transfer.h"
#include "driver/solve/saving.h"
#include "io/matrices/csv_answers.h"
#include "io/matrices/matrix_name.h"
#include "kernels/dense/matrix_math.h"
#include "sparse/ties.h"

#include <inttypes.h>
#include <stdlib.h>

bool solve_saves_matrix(const Solve *solve)
{
    return !matrix_name_is_recipe(solve->settings->operands[OPERAND_A]);
}

int64_t solve_restart(const Solve *solve)
{
    return size_min(solve->settings->gmres_restart, solve->slab.slabs.elements);
}

static Status begin(World *world, Machine machine, SolveSettings *settings, void **self)
{
    TRY(host_allocate(1, sizeof(Solve), self));
    Solve *solve = *self;
    solve->world = world;
    solve->settings = settings;
    solve->slab.threads = machine.threads;
    solve->course = (Course){settings, &solve->solver, &solve->matrix, .method = settings->method};
    return matrix_output_name(world, settings->output, "x", &solve->output);
}

static Status open_operand(Solve *solve, OperandName name, const TableOptions *table)
{
    const SolveSettings *settings = solve->settings;
    return operand_open(solve->world, settings->operands[name], table,
                        entry_key(settings->seed, name), &solve->operands[name]);
}

static void settle_size(Solve *solve, int64_t rows)
{
    solve->slab.slabs = operator_slabs(rows, solve->world->size);
    if (solve->settings->max_iterations < 0) {
        solve->settings->max_iterations = course_usual_limit(rows);
    }
}

Status solve_create(World *world, Machine machine, void *options, void **self)
{
    static const char *const ROLES[] = {
        [OPERAND_B] = "right-hand side", [OPERAND_GUESS] = "initial guess"};
    SolveSettings *settings = options;
    TRY(begin(world, machine, settings, self));
    if (!*settings->operands[OPERAND_A]) {
        return bad_input("solve needs a matrix: slabwise solve A [B] --output X");
    }
    Solve *solve = *self;
    const Operand *matrix = &solve->operands[OPERAND_A];
    TableOptions tables[OPERANDS];
    TRY(csv_answers_for(world, &settings->table, settings->operands, OPERANDS, tables));
    TRY(open_operand(solve, OPERAND_A, &tables[OPERAND_A]));
    TRY(operand_check_matrix(matrix));
    for (OperandName name = OPERAND_B; name < OPERANDS; name++) {
        if (*settings->operands[name]) {
            TRY(open_operand(solve, name, &tables[name]));
            TRY(operand_check_vector(&solve->operands[name], ROLES[name], matrix));
        }
    }
    settle_size(solve, matrix->file.rows);
    return OK;
}

Status solve_load(World *world, Machine machine, void *options, Checkpoint *checkpoint, void **self)
{
    SolveSettings *settings = options;
    TRY(begin(world, machine, settings, self));
    Solve *solve = *self;
    solve->checkpoint = checkpoint;
    TRY(saving_read_values(solve));
    settle_size(solve, solve->slab.slabs.elements);
    if (settings->max_iterations < solve->saved.iteration) {
        return bad_input("--resume: max-iterations is %" PRId64 ", but the run has taken %" PRId64,
                         settings->max_iterations, solve->saved.iteration);
    }
    return solve_saves_matrix(solve) ? OK : open_operand(solve, OPERAND_A, &solve->settings->table);
}

void solve_destroy(void *self)
{
    Solve *solve = self;
    if (solve) {
        series_close(&solve->series);
        solver_destroy(&solve->solver);
        equilibration_free(&solve->matrix);
        sparse_slab_free(&solve->slab);
        for (OperandName name = OPERAND_A; name < OPERANDS; name++) {
            matrix_file_close(&solve->operands[name].file);
        }
        free(solve);
    }
}

Status solve_make_slab(Solve *solve, bool fills)
{
    return solve->checkpoint && solve_saves_matrix(solve)
               ? sparse_slab_load(solve->world, solve->checkpoint, fills, &solve->slab)
               : operand_make_slab(solve->world, &solve->operands[OPERAND_A], fills, &solve->slab);
}

Status solve_verify(void *self)
{
    Solve *solve = self;
    World *world = solve->world;
    TRY(solve_make_slab(solve, false));
    for (OperandName name = OPERAND_B; name < OPERANDS; name++) {
        if (solve->operands[name].file.format) {
            MatrixBlock block =
                matrix_block_column(solve->slab.slabs.elements, solve->slab.rows, NULL);
            TRY(world_agree(world, host_allocate(matrix_block_bytes(&block), 1, &block.data)));
            Status status = operand_read_vector(world, &solve->operands[name], &block);
            free(block.data);
            TRY(status);
        }
    }
    return OK;
}

static Status choose(Solve *solve)
{
    const SolveSettings *settings = solve->settings;
    const char *name = settings->operands[OPERAND_A];
    Equilibration *matrix = &solve->matrix;
    const Traits *traits = &matrix->traits;
    Log *log = &solve->world->log;
    matrix->has_jacobi =
        settings->preconditioner != PRECONDITIONER_NONE && traits->zero_diagonal < 0;
    if (settings->preconditioner == PRECONDITIONER_JACOBI && !matrix->has_jacobi) {
        return bad_input("%s: row %" PRId64 " has a zero on the diagonal, which --preconditioner "
                         "jacobi would divide by; use none",
                         name, traits->zero_diagonal + 1);
    }
    if (traits->empty_row >= 0) {
        log_warning(log, "%s: row %" PRId64 " is all zeros, so the matrix is singular", name,
                    traits->empty_row + 1);
    }
    if (settings->method == SOLVE_CG && !matrix->is_symmetric) {
        log_warning(log, "%s: is not symmetric; cg converges only if it nearly is", name);
    }
    if (solve->course.method == SOLVE_AUTO) {
        solve->course.method = matrix->is_symmetric ? SOLVE_CG : SOLVE_BICGSTAB;
    }
    log_note(log, "%" PRId64 " rows, %" PRId64 " nonzeros, %s; %s, %s", solve->slab.slabs.elements,
             solve->slab.nonzeros, matrix->is_symmetric ? "symmetric" : "not symmetric",
             SOLVE_METHOD_NAMES[solve->course.method],
             matrix->has_jacobi ? "with jacobi"
             : settings->preconditioner == PRECONDITIONER_AUTO
                 ? "without jacobi, as the diagonal has a zero"
                 : "without a preconditioner");
    if (!*solve->output.path) {
        log_note(log, "There is no --output, so the solution is not kept");
    }
    return OK;
}

typedef struct {
    const Solve *solve;
    OperandName name;
    double largest;
} VectorSource;

static Status read_vector(void *context, MatrixBlock *block)
{
    VectorSource *source = context;
    const Solve *solve = source->solve;
    const Operand *operand = &solve->operands[source->name];
    double *values = block->data;
    if (operand->name) {
        TRY(operand_read_vector(solve->world, operand, block));
    } else {
        traits_sum_rows(&solve->slab, values);
    }
    for (int64_t i = 0; i < block->own.rows.count; i++) {
        if (!isfinite(values[i])) {
            return bad_input("%s: the sum of row %" PRId64 " overflows; give a right-hand side",
                             solve->settings->operands[OPERAND_A], block->own.rows.first + i + 1);
        }
        source->largest = fmax(source->largest, fabs(values[i]));
    }
    return OK;
}

static Status upload_vector(Solve *solve, VectorName vector, VectorSource *source)
{
    MatrixBlock block = solver_vector(&solve->solver, vector);
    TRY(matrix_transfer_in(solve->solver.runtime, &block, read_vector, source));
    return world_max_real(solve->world, &source->largest, 1);
}

static Status refuse_floating_region(const Solve *solve)
{
    int64_t row = solve->matrix.floating_row;
    return world_agree(
        solve->world,
        row < 0 || solve->settings->tolerance < UNREACHABLE_TOLERANCE
            ? OK
            : bad_input("%s: is singular to within rounding: row %" PRId64
                        " lies in a region that is over %g times stiffer than all that ties it "
                        "to a fixed value, so x could be off there by any amount; lower that "
                        "contrast, or fix a value in the region",
                        solve->settings->operands[OPERAND_A], row + 1, FLOATING_CONTRAST));
}

static Status start_afresh(Solve *solve)
{
    VectorSource b = {solve, OPERAND_B, 0};
    TRY(refuse_floating_region(solve));
    TRY(upload_vector(solve, VECTOR_B, &b));
    if (b.largest == 0 && !solve->operands[OPERAND_B].name) {
        return world_agree(solve->world,
                           bad_input("%s: every row sums to zero, so the default right-hand side "
                                     "is zero, and the matrix is singular; give a right-hand side",
                                     solve->settings->operands[OPERAND_A]));
    }
    if (b.largest > 0 && solve->operands[OPERAND_GUESS].name) {
        TRY(upload_vector(solve, VECTOR_X, &(VectorSource){solve, OPERAND_GUESS, 0}));
    }
    return course_begin(&solve->course, b.largest);
}

Status solve_start(void *self, Runtime *runtime)
{
    Solve *solve = self;
    double began = host_seconds();
    TRY(solve_make_slab(solve, true));
    if (solve_saves_matrix(solve)) {
        TRY(timeline_add_host(runtime->device->timeline, SPAN_IO, "read", "host", began,
                              host_seconds()));
    }
    bool is_poisson = operand_is_poisson(&solve->operands[OPERAND_A]);
    TRY(equilibration_survey(solve->world, &solve->slab, is_poisson, &solve->matrix));
    TRY(is_poisson ? OK : ties_survey(&solve->matrix));
    TRY(world_agree(solve->world, choose(solve)));
    TRY(solver_create(runtime, &solve->slab, &KRYLOV_METHODS[solve->course.method],
                      solve_restart(solve), &solve->solver));
    TRY(equilibration_precondition(&solve->matrix, &solve->solver));
    if (solve->checkpoint) {
        TRY(saving_read_vectors(solve));
        TRY(course_resume(&solve->course));
    } else {
        TRY(start_afresh(solve));
    }
    host_dismiss_threads();
    if (is_poisson) {
        sparse_slab_drop_rows(&solve->slab);
    }
    solve->checkpoint = NULL;
    return OK;
}
