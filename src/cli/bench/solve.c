/* bench solve: iterations of CG on all ranks, in turn with a loop of library calls on rank 0; and
 * whole solves. */
#include "base/host.h"
#include "cli/bench/bench.h"
#include "cli/bench/plain_cg.h"
#include "cli/bench/power_law.h"
#include "cli/bench/whole_solve.h"
#include "driver/capacity.h"
#include "driver/solve/operand.h"
#include "io/matrices/matrix_name.h"
#include "kernels/common/random.h"
#include "sparse/krylov/methods.h"
#include "sparse/krylov/steps.h"

#include <ctype.h>
#include <stdlib.h>

enum { ITERATIONS = 32, COMPARED_ITERATIONS = 4, TURNS = 7, SMALL_SIDE = 23 };

/* The vectors that an iteration reads or writes, and those that Jacobi adds. */
enum { PASSES = 10, JACOBI_PASSES = 2 };

static const double AGREEMENT = 1e-8;

typedef struct {
    Bench *bench;
    json_t *rows;
    json_t *whole_solves; /* NULL in a case that has none */
    double copy_rate;
    const char *name;
    Operand matrix;
    CsrMatrix csr;
    MatrixAnalysis analysis;
    double *b;
    KrylovSystem system;
    PlainCg plain;
} Trial;

static Needs trial_needs(const void *context, int ranks)
{
    const Trial *trial = context;
    int64_t rows = trial->matrix.file.rows;
    double nonzeros = operand_guess_nonzeros(&trial->matrix);
    bool is_file = trial->matrix.file.format != NULL;
    CsrMatrix shape = {0};
    csr_set_shape(&shape, rows, rows, ranks);
    KrylovPlan plan = {.slab = is_file ? csr_largest_slab(shape.row_layout, nonzeros)
                                       : generator_largest_slab(&trial->matrix.generator,
                                                                shape.row_layout, nonzeros),
                       .choices = {&CG_METHOD,
                                   .preconditioner = trial->whole_solves ? &AMG_PRECONDITIONER
                                                                         : &JACOBI_PRECONDITIONER,
                                   .columns = 1}};
    Needs needs = {.slabs.elements = rows, .elements = "rows", .memory = memory_counter(ranks)};
    operand_count_memory(&needs.memory, &trial->matrix, shape.row_layout, plan.slab, true);
    krylov_count_memory(&needs.memory, plan);
    if (trial->bench->runtime->world->rank == 0) {
        plain_cg_count_memory(&needs.memory, rows, nonzeros);
    }
    return needs;
}

static Status make_csr(void *context)
{
    Trial *trial = context;
    Runtime *runtime = trial->bench->runtime;
    int64_t rows = trial->matrix.file.rows;
    csr_free(&trial->csr);
    csr_set_shape(&trial->csr, rows, rows, runtime->world->size);
    trial->csr.threads = runtime->device->threads;
    return operand_make_csr(runtime->world, &trial->matrix, true, &trial->csr);
}

static Status time_reading(Trial *trial)
{
    Bench *bench = trial->bench;
    World *world = bench->runtime->world;
    int64_t bytes = 0;
    TRY(world_agree(world, path_input_bytes(trial->matrix.file.path, &bytes)));
    Measurement time;
    TRY(bench_time(world, make_csr, trial, 1, 1, &time));
    double rate = (double)bytes / time.median / world->size;
    if (bench->prints) {
        printf("\nReading the file into sorted rows, in their final order, takes %s: %.0f MB/s on "
               "each rank.\n",
               format_seconds(time.median).text, rate / 1e6);
    }
    return json_merge(bench->results, json_pack("{sf sf}", "read_seconds", time.median,
                                                "read_bytes_per_second_per_rank", rate));
}

static Status set_up(Trial *trial)
{
    Runtime *runtime = trial->bench->runtime;
    const CsrMatrix *csr = &trial->csr;
    TRY(capacity_check(runtime, trial_needs, trial));
    TRY(trial->matrix.file.format ? time_reading(trial) : make_csr(trial));
    TRY(analysis_create(runtime->world, csr, &trial->analysis));
    TRY(world_agree(runtime->world, ALLOCATE(trial->b, csr->rows.count)));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        trial->b[i] = entry_random(1, csr_input_row(csr, i), 0);
    }
    TRY(plain_cg_create(runtime, csr, trial->b, &trial->plain));
    TRY(krylov_create(
        runtime, &trial->analysis,
        (KrylovChoices){&CG_METHOD, .preconditioner = &NO_PRECONDITIONER, .columns = 1},
        &trial->system));
    TRY(stream_copy(runtime->compute, krylov_vector(&trial->system.solvers->data, VECTOR_B),
                    trial->b, BYTES_OF(*trial->b, csr->rows.count)));
    return krylov_scale_b(trial->system.solvers, 1);
}

/* Both start from zero. The times are those of one iteration. */
static Status take_turn(Trial *trial, bool jacobi, int iterations, double *plain, double *own)
{
    World *world = trial->bench->runtime->world;
    KrylovSolver *solver = trial->system.solvers;
    Status status = world->rank == 0 ? plain_cg_start(&trial->plain, jacobi) : OK;
    double began = host_seconds();
    status = status || world->rank > 0 ? status : plain_cg_iterate(&trial->plain, iterations);
    *plain = (host_seconds() - began) / iterations;
    TRY(world_agree(world, status));

    TRY(krylov_clear(solver, VECTOR_X));
    TRY(krylov_measure(solver, false));
    TRY(krylov_restart(solver, 0));
    began = host_seconds();
    TRY(krylov_iterate(krylov_alone(solver), iterations));
    *own = (host_seconds() - began) / iterations;
    if (solver->state->halt) {
        return bad_input("bench solve: %s: cg ends in under %d iterations, and cannot be timed; "
                         "the matrix is too small, or not definite",
                         trial->name, ITERATIONS);
    }
    return world_max_real(world, own, 1);
}

/* The true residual must be the one that `recursive` claims. */
static Status check_residual(Trial *trial, double recursive, const char *whose)
{
    World *world = trial->bench->runtime->world;
    const KrylovState *state = trial->system.solvers->state;
    TRY(krylov_measure(trial->system.solvers, true));
    bool agrees =
        fabs(state->measured - recursive) <= AGREEMENT * fmax(recursive, state->first_residual);
    return world_agree(world,
                       agrees || world->rank > 0
                           ? OK
                           : failure("bench solve: %s: the true residual is %.10g, but %s is %.10g",
                                     trial->name, state->measured, whose, recursive));
}

static Status add_row(Trial *trial, bool jacobi, Measurement time, json_t **row)
{
    int64_t bytes = (int64_t)trial->system.spmv.memory.held.device;
    TRY(world_reduce(trial->bench->runtime->world, &bytes, 1, REDUCE_SUM));
    double passes = PASSES + jacobi * JACOBI_PASSES;
    double rate = ((double)bytes + passes * (double)trial->system.solvers->size * sizeof(double)) /
                  time.median;

    *row = table_add_row(trial->rows, trial->name, time);
    table_set(*row, "bytes_per_second", rate);
    table_set(*row, "share_of_copy", rate / trial->copy_rate);
    table_set(*row, "bytes_per_nonzero", (double)bytes / (double)trial->csr.nonzeros);
    return json_merge(*row, json_pack("{ss sI sI}", "preconditioner", jacobi ? "jacobi" : "none",
                                      "rows", (json_int_t)trial->system.solvers->size, "nonzeros",
                                      (json_int_t)trial->csr.nonzeros));
}

/* Two correct implementations drift apart on an ill-conditioned matrix, so they are compared after
 * a few iterations. */
static Status measure(Trial *trial, bool jacobi)
{
    double plain[TURNS];
    double own[TURNS];
    double ratios[TURNS];
    TRY(krylov_set_preconditioner(&trial->system,
                                  jacobi ? &JACOBI_PRECONDITIONER : &NO_PRECONDITIONER));
    host_dismiss_threads();
    TRY(take_turn(trial, jacobi, COMPARED_ITERATIONS, plain, own));
    TRY(check_residual(trial, trial->plain.residual, "the baseline's"));
    for (int turn = 0; turn < TURNS; turn++) {
        TRY(take_turn(trial, jacobi, ITERATIONS, &plain[turn], &own[turn]));
        ratios[turn] = plain[turn] / own[turn];
    }
    TRY(check_residual(trial, trial->system.solvers->state->residual, "the recurred one"));

    json_t *row;
    TRY(add_row(trial, jacobi, measurement_of(own, TURNS), &row));
    table_set(row, "baseline_seconds", measurement_of(plain, TURNS).median);
    table_set(row, "speedup", measurement_of(ratios, TURNS).median);
    return OK;
}

static Status run_case(Trial trial, const char *name, Operand matrix)
{
    trial.name = name;
    trial.matrix = matrix;
    Status status = set_up(&trial);
    status = status ? status : measure(&trial, false);
    status =
        status || trial.analysis.properties.zero_diagonal >= 0 ? status : measure(&trial, true);
    status = runtime_drain(trial.bench->runtime, status);
    krylov_destroy(&trial.system);
    plain_cg_destroy(&trial.plain);
    if (!status && trial.whole_solves && trial.analysis.properties.zero_diagonal < 0) {
        status = whole_solves_time(trial.bench->runtime, name, &trial.csr, trial.whole_solves);
    }
    analysis_free(&trial.analysis);
    csr_free(&trial.csr);
    free(trial.b);
    return status;
}

static Status run_named(Trial trial, const char *operand)
{
    Path name; /* fit for a table */
    TRY(path_format(name, "%s", path_name(operand)));
    for (char *c = name; *c; c++) {
        *c = isprint((unsigned char)*c) ? *c : '?';
    }
    Operand matrix = {0};
    Status status =
        operand_open(trial.bench->runtime->world, operand, &(TableOptions){0}, 1, &matrix);
    status = status ? status : operand_check_matrix(&matrix);
    status = status ? status : run_case(trial, name, matrix);
    matrix_file_close(&matrix.file);
    return status;
}

static Status run_poisson(Trial trial, int side)
{
    char name[64];
    snprintf(name, sizeof name, POISSON_PREFIX "%dx%dx%d", side, side, side);
    return run_named(trial, name);
}

static Status run_recipes(Trial trial)
{
    int64_t points = bench_size(trial.bench, 256 * 256 * 256, 96 * 96 * 96);
    int64_t rows = bench_size(trial.bench, 10000000, 500000);
    if (rows > MATRIX_SIDE_LIMIT) {
        return bad_input("--n: a matrix has at most 2^30 rows");
    }
    TRY(run_poisson(trial, (int)lround(cbrt((double)points))));
    trial.whole_solves = NULL;
    TRY(run_case(trial, "power law",
                 (Operand){.file = {.rows = rows, .listed = POWER_LAW_MEAN_LENGTH * rows},
                           .generator = power_law_generator(rows)}));
    return run_poisson(trial, SMALL_SIDE);
}

Status bench_solve(Bench *bench)
{
    static const Column COLUMNS[] = {{"case", "CG on", AS_TEXT},
                                     {"preconditioner", "with", AS_TEXT},
                                     {"seconds", "iteration", AS_SECONDS},
                                     {"spread", "spread", AS_PERCENT},
                                     {"baseline_seconds", "baseline", AS_SECONDS},
                                     {"speedup", "speed-up", AS_RATIO},
                                     {"bytes_per_second", "GB/s", AS_GIGA},
                                     {"share_of_copy", "of copy", AS_PERCENT},
                                     {"bytes_per_nonzero", "B/nonzero", AS_RATIO},
                                     {0}};
    World *world = bench->runtime->world;
    Trial trial = {.bench = bench};
    TRY(bench_add_rows(bench, "solve", &trial.rows));
    TRY(bench_add_rows(bench, "whole_solves", &trial.whole_solves));
    TRY(bench_copy(world, bench_worker(bench), bench->gpu.device ? 1 << 30 : 1 << 27,
                   &trial.copy_rate));
    TRY(json_merge(bench->results, json_pack("{sf}", "copy_bytes_per_second", trial.copy_rate)));
    TRY(*bench->matrix ? run_named(trial, bench->matrix) : run_recipes(trial));
    if (bench->prints) {
        table_print(COLUMNS, trial.rows, 0);
        printf("\niteration  on %d rank(s); the baseline runs on one, in turn with it\n"
               "baseline   %s, with the scalars on the host\n"
               "GB/s       the matrix once, and each vector as often as it is read or written\n"
               "of copy    of %.1f GB/s, read plus written, in a copy within each rank's memory\n",
               world->size, bench->gpu.device ? "calls to cuSPARSE and cuBLAS" : "plain loops",
               trial.copy_rate / 1e9);
        whole_solves_print(trial.whole_solves);
    }
    return OK;
}
