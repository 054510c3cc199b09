#include "cli/command.h"
#include "driver/nbody/box.h"
#include "driver/nbody/workload.h"
#include "driver/run.h"
#include "driver/runtime_options.h"

typedef struct {
    NbodySettings nbody;
    RunSettings run;
} Settings;

static Options options_of(void *memory)
{
    Settings *settings = memory;
    return (Options){{nbody_options(&settings->nbody),
                      table_options_of_bodies(&settings->nbody.table),
                      box_options(&settings->nbody), run_options(&settings->run),
                      runtime_options(&settings->run.runtime)},
                     .takes_run_file = true};
}

static Status run(World *world, void *memory, const Options *options, const char *operand)
{
    (void)operand;
    Settings *settings = memory;
    return run_workload(world, &NBODY_WORKLOAD, &settings->nbody, &settings->run, options);
}

const Command NBODY_COMMAND = {
    "nbody",
    "[RUN_FILE | --config RUN_FILE] [OPTIONS]",
    "Follow bodies under their own gravity.",
    sizeof(Settings),
    options_of,
    run,
};
