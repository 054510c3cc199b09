/* The emulated product, by the Ozaki scheme II, on one rank: its scales, its workspace, and a
 * step's kernels; see kernels/dense/ozaki.h. Within a step the product of the integers is exact, so
 * the rows may be taken in batches of any size. */
#pragma once

#include "dense/ozaki/statistics.h"
#include "dense/panels.h"

/* Start it zeroed. It must not move. */
typedef struct {
    const Blocks *blocks;
    Memory memory;
    FactorStatistics factors[2];
    int32_t *exponents[2]; /* pinned; of A's rows and of B's columns */
    int32_t *device_exponents[2];

    Memory workspace;
    Moduli moduli; /* as many as the workspace has room for */
    int8_t *left;  /* the residues of a batch of A's rows */
    int8_t *right; /* and of B's columns */
    int32_t *sums;
    int64_t left_depth; /* if `left` holds all of a panel of A, its first depth; else -1 */
} Ozaki;

/* On rank 0, with as many moduli as there may be. */
void ozaki_count_memory(Memory *counter, const Tiling *tiling, DeviceKind device);

/* Call ozaki_destroy afterwards, also if this fails. */
Status ozaki_create(const Blocks *blocks, Ozaki *ozaki);
void ozaki_destroy(Ozaki *ozaki);

/* Collective. Scales the matrices as they are now. If they cannot be emulated, says why. */
Status ozaki_prepare(Ozaki *ozaki, const char **fallback_reason);

Status ozaki_multiply(Ozaki *ozaki, Blas *blas, const Panels *panels, Stage stage);
