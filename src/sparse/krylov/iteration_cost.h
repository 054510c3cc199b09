/* Counts what an iteration would compute and send on any number of ranks. */
#pragma once

#include "runtime/needs.h"
#include "sparse/generator.h"
#include "sparse/krylov/solver.h"

/* For one process. Without a generator, it must hold all rows of the matrix; with one, it must have
 * only the layouts. */
Status iteration_cost(const CsrMatrix *csr, const RowGenerator *generator,
                      const KrylovMethod *method, int ranks, StepCost *cost);
