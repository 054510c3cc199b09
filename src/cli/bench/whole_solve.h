/* The part of bench solve that times whole solves, with Jacobi and with multigrid. */
#pragma once

#include "cli/bench/bench.h"
#include "sparse/csr.h"

/* Collective. Adds a row for each preconditioner. The diagonal must have no zero. */
Status whole_solves_time(Runtime *runtime, const char *name, const CsrMatrix *csr, json_t *rows);

void whole_solves_print(const json_t *rows);
