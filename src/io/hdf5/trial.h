/* Whether parallel HDF5 works here, for the doctor. */
#pragma once

#include "base/quantity.h"
#include "comm/world.h"

ShortText trial_hdf5_version(void);

/* Collective. All ranks write one file in the folder, as they would a checkpoint. It is read back,
 * and removed. */
Status trial_write(World *world, const char *folder);
