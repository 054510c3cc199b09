/* The options of solve. */
#pragma once

#include "io/options/options.h"
#include "io/path.h"
#include "io/text/table_options.h"

typedef enum {
    OPERAND_A,
    OPERAND_B,
    OPERAND_GUESS,
    OPERAND_COORDINATES,
    OPERAND_NEAR_NULL,
    OPERANDS
} OperandName;

typedef struct {
    Path operands[OPERANDS];
    TableOptions table;
    Path output;
    int method;
    int preconditioner; /* indexes PRECONDITIONERS */
    int reorder;        /* a Reordering */
    int64_t block_size;
    int64_t gmres_restart;
    double tolerance;
    int64_t max_iterations;
    int64_t seed;
} SolveSettings;

OptionGroup solve_options(SolveSettings *settings);
