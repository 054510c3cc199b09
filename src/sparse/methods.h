/* The Krylov methods. */
#pragma once

#include "sparse/solver.h"

/* Checkpoints hold these numbers. */
typedef enum { SOLVE_AUTO, SOLVE_CG, SOLVE_BICGSTAB, SOLVE_GMRES, SOLVE_METHODS } SolveMethod;

extern const char *const SOLVE_METHOD_NAMES[];
extern const KrylovMethod KRYLOV_METHODS[SOLVE_METHODS];
