#include "cli/command.h"
#include "driver/matmul/settings.h"
#include "driver/matmul/workload.h"
#include "driver/run.h"
#include "driver/runtime_options.h"

typedef struct {
    MatmulSettings matmul;
    RunSettings run;
} Settings;

static Options options_of(void *memory)
{
    Settings *settings = memory;
    return (Options){{matmul_options(&settings->matmul),
                      table_options_of_matrices(&settings->matmul.table),
                      run_options(&settings->run), runtime_options(&settings->run.runtime)},
                     .takes_run_file = true};
}

static Status run(World *world, void *memory, const Options *options, const char *operand)
{
    (void)operand;
    Settings *settings = memory;
    return run_workload(world, &MATMUL_WORKLOAD, &settings->matmul, &settings->run, options);
}

const Command MATMUL_COMMAND = {
    "matmul",
    "A B --output C [--config RUN_FILE] [OPTIONS]",
    "Multiply two dense matrices.",
    sizeof(Settings),
    options_of,
    run,
};
