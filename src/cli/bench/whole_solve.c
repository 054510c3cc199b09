#include "cli/bench/whole_solve.h"

#include "kernels/common/random.h"
#include "sparse/linear_solver.h"

#include <stdlib.h>

enum { TURNS = 3, MOST_ITERATIONS = 10000 };

typedef struct {
    Runtime *runtime;
    const CsrMatrix *csr;
    const double *b;
    KrylovSettings settings;
    double set_up[TURNS];
    double iterating[TURNS];
    int64_t iterations;
    int64_t ending;
    int64_t bytes;
    LevelSizes levels;
} Solves;

static Status solve(Solves *solves, int turn, LinearSolver *solver)
{
    World *world = solves->runtime->world;
    TRY(linear_solver_create(solves->runtime, solves->csr, &solves->settings, solver));
    TRY(linear_solver_begin(solver, solves->b, NULL));
    host_dismiss_threads();
    TRY(world_barrier(world));
    double began = host_seconds();
    while (!linear_solver_is_over(solver)) {
        TRY(linear_solver_advance(solver, HISTORY_LIMIT));
    }
    solves->iterating[turn] = host_seconds() - began;
    solves->set_up[turn] = solver->krylov.preconditioner_seconds;
    solves->iterations = solver->solves.iteration;
    solves->ending = solver->solves.controls->ending;
    solves->levels = krylov_level_sizes(&solver->krylov);
    TRY(world_max_real(world, &solves->iterating[turn], 1));
    return world_max_real(world, &solves->set_up[turn], 1);
}

/* The memory is the peak of these solves alone. */
static Status take_turns(Solves *solves)
{
    Device *device = solves->runtime->device;
    int64_t earlier_peak = device->peak_bytes;
    device->peak_bytes = device->allocated_bytes;
    for (int turn = 0; turn < TURNS; turn++) {
        LinearSolver solver = {0};
        Status status = runtime_drain(solves->runtime, solve(solves, turn, &solver));
        linear_solver_destroy(&solver);
        TRY(status);
    }
    solves->bytes = device->peak_bytes - device->allocated_bytes;
    device->peak_bytes = size_max(device->peak_bytes, earlier_peak);
    return world_reduce(solves->runtime->world, &solves->bytes, 1, REDUCE_SUM);
}

static Status add_row(Solves solves, const char *name, json_t *rows, const json_t **jacobi)
{
    TRY(take_turns(&solves));
    json_t *row = table_add_row(rows, name, measurement_of(solves.iterating, TURNS));
    *jacobi = *jacobi ? *jacobi : row;
    table_set(row, "set_up_seconds", measurement_of(solves.set_up, TURNS).median);
    table_set(row, "share_of_jacobi", table_get(row, "seconds") / table_get(*jacobi, "seconds"));
    table_set(row, "operator_complexity", operator_complexity(&solves.levels));
    return json_merge(
        row, json_pack("{ss ss sI si sI}", "ending", ENDING_NAMES[solves.ending], "preconditioner",
                       preconditioner_name(solves.settings.preconditioner), "iterations",
                       (json_int_t)solves.iterations, "levels", solves.levels.count, "device_bytes",
                       (json_int_t)solves.bytes));
}

/* b is A times a vector of random numbers from 0 to 1. */
Status whole_solves_time(Runtime *runtime, const char *name, const CsrMatrix *csr, json_t *rows)
{
    double *b = NULL;
    TRY(world_agree(runtime->world, ALLOCATE(b, csr->rows.count)));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            b[i] += csr->values[e] * 0x1p-64 * (double)scramble(0, (uint64_t)csr->columns[e]);
        }
    }
    Solves solves = {runtime, csr, b, .settings = krylov_defaults(csr->row_layout.elements)};
    solves.settings.matrix_name = name;
    solves.settings.max_iterations = MOST_ITERATIONS;
    const json_t *jacobi = NULL;
    solves.settings.preconditioner = &JACOBI_PRECONDITIONER;
    Log *log = &runtime->world->log;
    bool was_quiet = log->quiet;
    log->quiet = true;
    Status status = add_row(solves, name, rows, &jacobi);
    solves.settings.preconditioner = &AMG_PRECONDITIONER;
    status = status ? status : add_row(solves, name, rows, &jacobi);
    log->quiet = was_quiet;
    free(b);
    return status;
}

void whole_solves_print(const json_t *rows)
{
    static const Column COLUMNS[] = {{"case", "Whole solve of", AS_TEXT},
                                     {"preconditioner", "with", AS_TEXT},
                                     {"set_up_seconds", "its set-up", AS_SECONDS},
                                     {"iterations", "iterations", AS_COUNT},
                                     {"ending", "end", AS_TEXT},
                                     {"seconds", "take", AS_SECONDS},
                                     {"spread", "spread", AS_PERCENT},
                                     {"share_of_jacobi", "of Jacobi's", AS_PERCENT},
                                     {"levels", "levels", AS_COUNT},
                                     {"operator_complexity", "complexity", AS_RATIO},
                                     {"device_bytes", "peak GB", AS_RATE},
                                     {0}};
    if (json_array_size(rows) > 0) {
        table_print(COLUMNS, rows, 0);
    }
}
