/* What inspect says of matrices. Both are collective. */
#pragma once

#include "io/checkpoint.h"

Status inspect_matrix(World *world, const char *name, bool as_json);

/* Of a checkpoint of matmul. */
Status inspect_product(World *world, Checkpoint *checkpoint, bool as_json);
