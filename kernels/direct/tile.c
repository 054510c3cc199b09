#include "kernels/direct/direct.h"

/* A larger tile spreads the cost of its integer sums over more pairs. A smaller one gives more
 * pairs of tiles to fill a GPU with, and reaches more ranks. */
int64_t direct_tile(DeviceKind kind, Precision precision, int64_t bodies)
{
    if (kind != DEVICE_GPU) {
        int64_t tile = CPU_TILE_LEAST;
        while (tile < CPU_TILE_MOST && bodies >= 64 * tile) {
            tile *= 2;
        }
        return tile;
    }
    if (bodies < 4096) {
        return 32;
    }
    if (bodies < 14336) {
        return 128;
    }
    return precision == PRECISION_SINGLE && bodies >= 131072 ? 512 : 256;
}
