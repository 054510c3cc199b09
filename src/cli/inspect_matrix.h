/* What inspect says of matrices. Both are collective. */
#pragma once

#include "io/checkpoint/checkpoint.h"
#include "io/text/table_options.h"

Status inspect_matrix(World *world, const char *name, const TableOptions *table, bool as_json);

/* Describes the product of matmul, or the matrix of solve. */
Status inspect_matrix_checkpoint(World *world, Checkpoint *checkpoint, bool as_json);
