#include "sparse/precondition/preconditioner.h"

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
