/* What TreePM offers besides its GravitySolver. */
#pragma once

#include "nbody/gravity/gravity.h"

/* Warns if the slabs would be mostly ghosts on this many ranks. */
void treepm_check_ranks(Log *log, Gravity gravity, int ranks);
