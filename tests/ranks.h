/* For tests that run on several ranks. They take the options of a runtime on their command line. */
#pragma once

#include "driver/process.h"
#include "driver/runtime_options.h"
#include "runtime/runtime.h"

static inline int test_on_ranks(int argc, char **argv, Status (*test)(Runtime *runtime))
{
    World world;
    Runtime runtime = {0};
    RuntimeSettings settings;
    Options options = {.groups = {runtime_options(&settings)}};
    const char *operand;

    Status status = process_start(&argc, &argv, &world);
    status = status ? status : options_parse(&options, argc - 1, argv + 1, &operand);
    status = status ? status : runtime_start(&world, &settings, &runtime);
    status = status ? status : test(&runtime);
    status = status ? status : world_barrier(&world);
    runtime_close(&runtime);
    return process_finish(&world, status);
}
