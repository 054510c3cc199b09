#include "driver/solve/solve.h"

#include "base/host.h"
#include "driver/capacity.h"
#include "driver/solve/modes.h"
#include "driver/solve/planning.h"
#include "driver/solve/saving.h"
#include "io/matrices/csr_file.h"
#include "io/matrices/csv_answers.h"
#include "io/matrices/matrix_name.h"
#include "kernels/common/random.h"

#include <inttypes.h>
#include <stdlib.h>

bool solve_saves_matrix(const Solve *solve)
{
    return !matrix_name_is_recipe(solve->settings->operands[OPERAND_A]);
}

typedef struct {
    NeedsOf *needs_of;
    const void *solver;
} NewVectors;

static Needs with_checkpoint_copy(const void *context, int ranks)
{
    const NewVectors *vectors = context;
    Needs needs = vectors->needs_of(vectors->solver, ranks);
    WriteJob copy = {.arrays = {{.bytes = needs.memory.held.device}}, .array_count = 1};
    writer_count_memory(&needs.memory, &copy, 1, 1);
    return needs;
}

/* Vectors that the solver takes on the way go into checkpoints too. */
static Status check_new_vectors(Runtime *runtime, NeedsOf *needs_of, const void *solver)
{
    return capacity_check(runtime, with_checkpoint_copy, &(NewVectors){needs_of, solver});
}

KrylovSettings solve_krylov_settings(const Solve *solve)
{
    const SolveSettings *settings = solve->settings;
    return (KrylovSettings){
        .method = settings->method,
        .preconditioner = PRECONDITIONERS[settings->preconditioner],
        .columns = solve->columns,
        .multigrid_shortage = solve->multigrid_shortage ? solve->multigrid_shortage->message : NULL,
        .near_null = solve->modes,
        .gmres_restart = settings->gmres_restart,
        .tolerance = settings->tolerance,
        .max_iterations = settings->max_iterations,
        .matrix_name = settings->operands[OPERAND_A],
        .guess_name = settings->operands[OPERAND_GUESS],
        .output_name = settings->output,
        .check_capacity = check_new_vectors};
}

static Status begin(World *world, Machine machine, SolveSettings *settings, void **self)
{
    TRY(host_allocate(1, sizeof(Solve), self));
    Solve *solve = *self;
    solve->world = world;
    solve->ranks = machine.ranks;
    solve->settings = settings;
    solve->columns = 1;
    solve->csr.threads = machine.threads;
    solve->operands[OPERAND_A].reordering = settings->reorder;
    return matrix_output_name(world, settings->output, "x", &solve->output);
}

static Status open_operand(Solve *solve, OperandName name, const TableOptions *table)
{
    const SolveSettings *settings = solve->settings;
    return operand_open(solve->world, settings->operands[name], table,
                        entry_key(settings->seed, name), &solve->operands[name]);
}

static void set_size(Solve *solve, int64_t rows)
{
    csr_set_shape(&solve->csr, rows, rows, solve->world->size);
    if (solve->settings->max_iterations < 0) {
        solve->settings->max_iterations = krylov_default_iterations(rows);
    }
}

static Status open_modes(Solve *solve, const TableOptions *tables)
{
    const SolveSettings *settings = solve->settings;
    const Preconditioner *preconditioner = PRECONDITIONERS[settings->preconditioner];
    if (modes_are_given(settings) && preconditioner && preconditioner != &AMG_PRECONDITIONER) {
        log_warning(&solve->world->log,
                    "--preconditioner %s ignores --block-size, --coordinates and --near-null",
                    preconditioner_name(preconditioner));
        return OK;
    }
    for (OperandName name = OPERAND_COORDINATES; name <= OPERAND_NEAR_NULL; name++) {
        TRY(*settings->operands[name] ? open_operand(solve, name, &tables[name]) : OK);
    }
    return modes_describe(settings, solve->operands, &solve->modes);
}

Status solve_create(World *world, Machine machine, void *options, void **self)
{
    SolveSettings *settings = options;
    TRY(begin(world, machine, settings, self));
    if (!*settings->operands[OPERAND_A]) {
        return bad_input("solve needs a matrix: slabwise solve A [B] --output X");
    }
    Solve *solve = *self;
    const Operand *matrix = &solve->operands[OPERAND_A];
    TableOptions tables[OPERANDS] = {
        [OPERAND_B].holds_vectors = true, [OPERAND_GUESS].holds_vectors = true};
    TRY(csv_answers_for(world, &settings->table, settings->operands, OPERANDS, tables));
    TRY(open_operand(solve, OPERAND_A, &tables[OPERAND_A]));
    TRY(operand_check_matrix(matrix));
    TRY(operand_default_right_hand_side(matrix, settings->operands[OPERAND_B]));
    if (*settings->operands[OPERAND_B]) {
        TRY(open_operand(solve, OPERAND_B, &tables[OPERAND_B]));
        TRY(operand_take_right_hand_side(world, &solve->operands[OPERAND_B]));
        TRY(operand_count_right_hand_sides(&solve->operands[OPERAND_B], matrix, &solve->columns));
    }
    if (*settings->operands[OPERAND_GUESS]) {
        TRY(open_operand(solve, OPERAND_GUESS, &tables[OPERAND_GUESS]));
        TRY(operand_check_guess(&solve->operands[OPERAND_GUESS], matrix, solve->columns));
    }
    set_size(solve, matrix->file.rows);
    return open_modes(solve, tables);
}

Status solve_load(World *world, Machine machine, void *options, Checkpoint *checkpoint, void **self)
{
    SolveSettings *settings = options;
    TRY(begin(world, machine, settings, self));
    Solve *solve = *self;
    solve->checkpoint = checkpoint;
    TRY(saving_read_values(solve));
    solve->operands[OPERAND_A].reordering = solve->is_reordered ? REORDER_ON : REORDER_OFF;
    set_size(solve, solve->csr.row_layout.elements);
    if (settings->max_iterations < solve->step) {
        return bad_input("--resume: max-iterations is %" PRId64 ", but the run has taken %" PRId64,
                         settings->max_iterations, solve->step);
    }
    return solve_saves_matrix(solve) ? OK : open_operand(solve, OPERAND_A, &solve->settings->table);
}

void solve_destroy(void *self)
{
    Solve *solve = self;
    if (solve) {
        series_close(&solve->series);
        linear_solver_destroy(&solve->solver);
        csr_free(&solve->csr);
        memory_release(&solve->memory);
        free(solve->x);
        status_free(solve->multigrid_shortage);
        for (OperandName name = OPERAND_A; name < OPERANDS; name++) {
            matrix_file_close(&solve->operands[name].file);
        }
        free(solve);
    }
}

Status solve_make_csr(Solve *solve, bool fills)
{
    const RowGenerator *generator = &solve->operands[OPERAND_A].generator;
    if (fills && generator_is_poisson(generator)) {
        return csr_generate_implicit(solve->world, generator, &solve->csr);
    }
    return solve->checkpoint && solve_saves_matrix(solve)
               ? csr_load(solve->world, solve->checkpoint, fills, &solve->csr)
               : operand_make_csr(solve->world, &solve->operands[OPERAND_A], fills, &solve->csr);
}

/* Allocates this rank's rows of b or of the guess, and reads them. The default b is A times ones.
 */
static Status read_vector(const Solve *solve, OperandName name, double **values)
{
    const CsrMatrix *csr = &solve->csr;
    TRY(world_agree(solve->world, ALLOCATE(*values, solve->columns * csr->rows.count)));
    if (solve->operands[name].name) {
        return world_agree(solve->world, operand_read_vectors(solve->world, &solve->operands[name],
                                                              csr, solve->columns, *values));
    }
    csr_sum_rows(csr, *values);
    int64_t row = INT64_MAX;
#pragma omp parallel for num_threads(csr_threads(csr)) reduction(min : row)
    for (int64_t i = 0; i < csr->rows.count; i++) {
        row = isfinite((*values)[i]) ? row : size_min(row, csr_input_row(csr, i));
    }
    TRY(world_reduce(solve->world, &row, 1, REDUCE_MIN));
    return world_agree(solve->world,
                       row == INT64_MAX ? OK
                                        : bad_input("%s: the sum of row %" PRId64
                                                    " overflows; give a right-hand side",
                                                    solve->settings->operands[OPERAND_A], row + 1));
}

static Status read_modes(Solve *solve)
{
    return solve->checkpoint ? modes_load(solve->world, solve->checkpoint, &solve->csr,
                                          &solve->memory, &solve->modes)
                             : modes_read(solve->world, solve->operands, &solve->csr,
                                          &solve->memory, &solve->modes);
}

Status solve_check_ranks(const Solve *solve)
{
    int64_t share = size_divide_up(solve->csr.row_layout.elements, solve->ranks);
    return world_agree(solve->world, csr_check_slab(share));
}

Status solve_verify(void *self)
{
    Solve *solve = self;
    TRY(solve_check_ranks(solve));
    TRY(solve_make_csr(solve, false));
    for (OperandName name = OPERAND_B; name <= OPERAND_GUESS; name++) {
        double *values = NULL;
        Status status = solve->operands[name].file.format ? read_vector(solve, name, &values) : OK;
        free(values);
        TRY(status);
    }
    return solve->checkpoint ? OK : read_modes(solve);
}

static Status add_read_span(Runtime *runtime, double began)
{
    return timeline_add_host(runtime->device->timeline, SPAN_IO, "read", "host", began,
                             host_seconds());
}

static Status read_traced(const Solve *solve, OperandName name, double **values)
{
    double began = host_seconds();
    TRY(read_vector(solve, name, values));
    return add_read_span(solve->solver.krylov.runtime, began);
}

/* The guess stays NULL if there is none, or if b is zero. */
static Status read_vectors(const Solve *solve, double **b, double **guess)
{
    TRY(read_traced(solve, OPERAND_B, b));
    int64_t has_nonzero = false;
    for (int64_t i = 0; !has_nonzero && i < solve->columns * solve->csr.rows.count; i++) {
        has_nonzero = (*b)[i] != 0;
    }
    TRY(world_reduce(solve->world, &has_nonzero, 1, REDUCE_MAX));
    if (!has_nonzero && !solve->operands[OPERAND_B].name) {
        return world_agree(solve->world,
                           bad_input("%s: every row sums to zero, so the default right-hand side "
                                     "is zero, and the matrix is singular; give a right-hand side",
                                     solve->settings->operands[OPERAND_A]));
    }
    bool uses_guess = has_nonzero && solve->operands[OPERAND_GUESS].name;
    return uses_guess ? read_traced(solve, OPERAND_GUESS, guess) : OK;
}

static Status start_afresh(Solve *solve)
{
    double *b = NULL;
    double *guess = NULL;
    TRY(linear_solver_check(&solve->solver));
    Status status = read_vectors(solve, &b, &guess);
    status = status ? status : linear_solver_begin(&solve->solver, b, guess);
    free(b);
    free(guess);
    return status;
}

static Status resume(Solve *solve)
{
    TRY(saving_read_vectors(solve));
    return linear_solver_resume(&solve->solver);
}

static Status make_solver(Solve *solve, Runtime *runtime)
{
    KrylovSettings settings = solve_krylov_settings(solve);
    if (!solve->checkpoint) {
        return linear_solver_create(runtime, &solve->csr, &settings, &solve->solver);
    }
    ConvergenceControl *controls = NULL;
    TRY(world_agree(solve->world, ALLOCATE(controls, solve->columns)));
    for (int64_t c = 0; c < solve->columns; c++) {
        controls[c] = solve->saved[c].control;
    }
    Status status = linear_solver_recreate(runtime, &solve->csr, &settings, solve->stage, controls,
                                           &solve->solver);
    free(controls);
    return status;
}

Status solve_start(void *self, Runtime *runtime)
{
    Solve *solve = self;
    double began = host_seconds();
    solve->multigrid_shortage = planning_check_multigrid(runtime, solve);
    TRY(solve_make_csr(solve, true));
    TRY(read_modes(solve));
    TRY(solve_saves_matrix(solve) ? add_read_span(runtime, began) : OK);
    TRY(make_solver(solve, runtime));
    solve->set_up_seconds = host_seconds() - began;
    if (!*solve->output.path) {
        log_note(&solve->world->log, "There is no --output, so the solution is not kept");
    }
    TRY(solve->checkpoint ? resume(solve) : start_afresh(solve));
    host_dismiss_threads();
    solve->checkpoint = NULL;
    return OK;
}
