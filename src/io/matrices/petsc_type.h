/* PETSc writes a symmetric Mat of type SBAIJ as its upper triangle of blocks, with nothing to tell
 * it from a triangular matrix of type AIJ. So the user names the type of such a file. */
#pragma once

#include "io/matrices/matrix_file.h"

typedef enum { PETSC_UNNAMED, PETSC_AIJ, PETSC_SBAIJ } PetscType;

/* Takes a type's name off the end of what follows the file's own. */
PetscType petsc_type_split(char *suffix);

/* Collective, after sparse_arrays_open. Mirrors SBAIJ, and refuses an unnamed type that could be
 * either. */
Status petsc_type_apply(World *world, PetscType type, MatrixFile *file);
