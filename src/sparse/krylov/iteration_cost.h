/* Counts what an iteration would compute and send on any number of ranks. */
#pragma once

#include "runtime/needs.h"
#include "sparse/generator.h"
#include "sparse/krylov/solver.h"

/* For one process. Without a generator, it must hold all rows of the matrix; with one, it needs
 * only the layouts. The work is in bytes of memory traffic. */
Status iteration_cost(const CsrMatrix *csr, const RowGenerator *generator,
                      const KrylovMethod *method, int ranks, StepCost *cost);

/* The same but for the halos, so with only the work and its mean. It needs only the layouts. */
StepCost iteration_work(const CsrMatrix *csr, const KrylovMethod *method, int ranks);
