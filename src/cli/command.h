/* The program's commands. Adding one is a file here and a line in main.c. */
#pragma once

#include "comm/world.h"
#include "io/options/options.h"

typedef struct {
    const char *name;
    const char *usage; /* what follows the name */
    const char *purpose;

    size_t settings_bytes;
    Options (*options)(void *settings);

    /* Collective. `operand` is the argument that is not an option, or NULL. */
    Status (*run)(World *world, void *settings, const Options *options, const char *operand);
} Command;

extern const Command NBODY_COMMAND;
extern const Command MATMUL_COMMAND;
extern const Command SOLVE_COMMAND;
extern const Command INSPECT_COMMAND;
extern const Command DOCTOR_COMMAND;
extern const Command BENCH_COMMAND;
