/* The schedule of direct gravity's systolic ring, which computes each pair of tiles exactly once.
 *
 * Each slab is sent in two halves to the ranks up to half way round the ring, which send back the
 * reaction forces on it. In a visit, a half slab arrives and is summed with local tiles. A stage
 * has one visit, or a few short ones. One stage's are in transit while another's are computed, so
 * the buffers do not grow with the number of ranks. */
#pragma once

#include "comm/slabs.h"
#include "device/device.h"

enum { RING_MOST_BATCH = 8 };

typedef struct {
    int from;     /* the rank that sends its tiles here, and gets their force sums back */
    Range remote; /* those tiles */
    Range local;  /* this rank's tiles that are paired with them */
    int to;       /* the rank to which this rank sends tiles in the same stage */
    Range away;   /* those tiles */
} Visit;

/* Every rank has this many. */
int ring_visits(int ranks);

Visit ring_visit(Slabs slabs, int rank, int number);

/* The visits of a stage. Enough to fill a device many times over, where each alone would not. */
int ring_batch(Slabs slabs, DeviceKind device);

/* A rank's own tiles in two parts. The pairs within the late part are computed last, to overlap the
 * return of the last force sums. It has three quarters of the tiles, which gives the first and the
 * last exchange about as many pairs for each byte as the others have. */
Range ring_early_tiles(Slabs slabs, int rank);
Range ring_late_tiles(Slabs slabs, int rank);

/* The most tiles that any visit brings. */
int64_t ring_most_remote_tiles(Slabs slabs);
