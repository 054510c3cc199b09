/* The table of Krylov methods. */
#pragma once

#include "sparse/krylov/system.h"

/* Checkpoints hold these numbers. */
typedef enum {
    SOLVE_AUTO,
    SOLVE_CG,
    SOLVE_BICGSTAB,
    SOLVE_GMRES,
    SOLVE_MINRES,
    SOLVE_METHODS
} SolveMethod;

extern const KrylovMethod CG_METHOD;
extern const KrylovMethod BICGSTAB_METHOD;
extern const KrylovMethod GMRES_METHOD;
extern const KrylovMethod MINRES_METHOD;

/* By SolveMethod. The names end with NULL. */
extern const char *const SOLVE_METHOD_NAMES[];
extern const KrylovMethod *const KRYLOV_METHODS[SOLVE_METHODS];
