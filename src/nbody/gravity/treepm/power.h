/* The matter power spectrum, from the whole fine mesh.
 *
 * Only here does that mesh exist all at once, so it borrows the memory of the forces. It is filled
 * a tile at a time, and goes through its transposes in a few modes along z at a time. */
#pragma once

#include "nbody/cosmology/power_table.h"
#include "nbody/gravity/treepm/patches.h"

/* As a stage, on the fullest rank. */
void power_count_memory(Memory *counter, const MeshLevels *levels, StoreShape shape);

/* Collective, between two evaluations. In the run's units. Free the rows afterwards, also if this
 * fails. */
Status power_measure(const HeldCells *cells, const MeshLevels *levels, int64_t bodies,
                     PowerTable *power);
