#include "cli/command.h"
#include "driver/run.h"
#include "driver/runtime_options.h"
#include "driver/solve/settings.h"
#include "driver/solve/workload.h"

typedef struct {
    SolveSettings solve;
    RunSettings run;
} Settings;

static Options options_of(void *memory)
{
    Settings *settings = memory;
    return (Options){{solve_options(&settings->solve),
                      table_options_of_matrices(&settings->solve.table),
                      run_options(&settings->run), runtime_options(&settings->run.runtime)},
                     .takes_run_file = true};
}

static Status run(World *world, void *memory, const Options *options, const char *operand)
{
    (void)operand;
    Settings *settings = memory;
    return run_workload(world, &SOLVE_WORKLOAD, &settings->solve, &settings->run, options);
}

const Command SOLVE_COMMAND = {
    "solve",
    "A [B] --output X [--config RUN_FILE] [OPTIONS]",
    "Solve a sparse linear system A x = b.",
    sizeof(Settings),
    options_of,
    run,
};
