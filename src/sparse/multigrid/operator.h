/* A matrix as the cycle multiplies by it: its tiles without ghosts while the halo travels, and then
 * the rest. */
#pragma once

#include "sparse/multigrid/matrix.h"

typedef struct {
    const DeviceMatrix *matrix;
    const char *name;
    int64_t tile_rows;
    int64_t tile_count;
    int64_t interior; /* the tiles that come first */
    int32_t *tiles;
} Operator;

Status operator_create(const Setup *setup, Memory *memory, const DeviceMatrix *matrix,
                       const char *name, Operator *op);

/* Collective. Queues the products and their updates. The halo is that of the bundle's vectors. */
Status operator_apply(const Operator *op, Halo *halo, const CycleBundle *bundle);
