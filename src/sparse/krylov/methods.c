#include "sparse/krylov/methods.h"

const char *const SOLVE_METHOD_NAMES[] = {"auto", "cg", "bicgstab", "gmres", "minres", NULL};

const KrylovMethod *const KRYLOV_METHODS[SOLVE_METHODS] = {
    [SOLVE_CG] = &CG_METHOD,
    [SOLVE_BICGSTAB] = &BICGSTAB_METHOD,
    [SOLVE_GMRES] = &GMRES_METHOD,
    [SOLVE_MINRES] = &MINRES_METHOD,
};
