/* The emulated product on one rank: its scales, its workspace, and a step's kernels. Within a step
 * the product of the integers is exact, so the rows may be taken in batches of any size. */
#pragma once

#include "dense/panels.h"
#include "dense/survey.h"

/* Start it zeroed. */
typedef struct {
    const Blocks *blocks;
    Surveyor surveyors[2];
    int32_t *exponents[2]; /* pinned; of A's rows and of B's columns */
    int32_t *device_exponents[2];

    Moduli moduli; /* as many as the workspace has room for */
    int8_t *left;
    int8_t *right;
    int32_t *sums;
    int64_t left_depth; /* where the panel starts that `left` holds whole; else -1 */
} Emulation;

/* On rank 0, with as many moduli as there may be. */
double emulation_device_bytes(const Tiling *tiling, DeviceKind device);
double emulation_host_bytes(const Tiling *tiling);

/* Call emulation_destroy afterwards, also if this fails. */
Status emulation_create(const Blocks *blocks, Emulation *emulation);
void emulation_destroy(Emulation *emulation);

/* Collective. Scales the matrices as they are now. If they cannot be emulated, says why. */
Status emulation_prepare(Emulation *emulation, const char **obstacle);

Status emulation_multiply(Emulation *emulation, Blas *blas, const Panels *panels, Stage stage);
