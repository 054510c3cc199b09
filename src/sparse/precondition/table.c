#include "sparse/precondition/preconditioner.h"

#include <inttypes.h>

#define NAME(X, name) name,
#define ENTRY(X, name) &X##_PRECONDITIONER,

const char *const PRECONDITIONER_NAMES[] = {"auto", EACH_PRECONDITIONER(NAME) NULL};
const Preconditioner *const PRECONDITIONERS[] = {NULL, EACH_PRECONDITIONER(ENTRY)};

const char *preconditioner_name(const Preconditioner *preconditioner)
{
    for (int p = 0; PRECONDITIONER_NAMES[p]; p++) {
        if (PRECONDITIONERS[p] == preconditioner) {
            return PRECONDITIONER_NAMES[p];
        }
    }
    return "a custom preconditioner";
}

double operator_complexity(const LevelSizes *sizes)
{
    double coarse = 0;
    for (int l = 1; l < sizes->count; l++) {
        coarse += (double)sizes->nonzeros[l];
    }
    return 1 + coarse / (double)size_max(1, sizes->nonzeros[0]);
}

Status preconditioner_check_diagonal(const MatrixAnalysis *matrix, const char *name)
{
    int64_t row = matrix->properties.zero_diagonal;
    return row < 0 ? OK
                   : bad_input("row %" PRId64 " has a zero on the diagonal, which --preconditioner "
                               "%s would divide by; use none",
                               row + 1, name);
}
