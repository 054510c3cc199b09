/* Why a solve did not converge, and what to try. */
#pragma once

#include "sparse/krylov/convergence.h"

/* For a solve that has ended: OK, or an error with EXIT_NOT_CONVERGED that all ranks share. */
Status convergence_failure(const ConvergenceControl *control);
