/* The objects in a binary file of PETSc, which follow each other without a directory.
 *
 *     Mat    class id, rows, columns, nonzeros, the rows' lengths, columns from 0, values
 *     dense  the same class id, rows, columns, -1, values by rows
 *     Vec    class id, length, values
 *     IS     class id, length, integers
 *
 * All numbers are big-endian. Their widths are those of the PETSc that wrote them. */
#pragma once

#include "io/matrices/raw_file.h"

typedef enum { PETSC_MAT, PETSC_DENSE_MAT, PETSC_VEC, PETSC_IS } PetscKind;

typedef struct {
    PetscKind kind;
    int64_t rows;
    int64_t columns;
    int64_t nonzeros; /* of a sparse Mat */
    int64_t start;    /* of what follows its header, in bytes */
} PetscObject;

typedef struct {
    int integer_width;
    int scalar_width;
    PetscObject *objects; /* free it, also after a failure */
    int64_t count;
    int64_t capacity;
} PetscContents;

bool petsc_recognise(const unsigned char *head, size_t bytes);

/* Not collective. Finds the widths with which the objects fill the file exactly. */
Status petsc_list_objects(RawFile *raw, PetscContents *contents);
