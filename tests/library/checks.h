/* The numerics as a library: each check uses them without io, driver or cli. All are collective,
 * and hold on any number of ranks. */
#pragma once

#include "runtime/runtime.h"

Status check_nbody_step(Runtime *runtime);
Status check_product(Runtime *runtime);
Status check_solve(Runtime *runtime);
