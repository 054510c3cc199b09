/* Who meets whom in direct gravity, so that each pair of tiles is computed exactly once.
 *
 * Each slab travels in two halves to the ranks up to half way round the ring. The arrival of one
 * half is a visit. Halves let one travel while the other is computed, and keep the buffers at one
 * slab's size for any number of ranks. */
#pragma once

#include "comm/slabs.h"

typedef struct {
    int from;     /* the rank whose tiles come here, and to which their sums go home */
    Range remote; /* those tiles */
    Range local;  /* this rank's tiles that meet them */
    int to;       /* the rank that this rank's tiles visit meanwhile */
    Range away;   /* those tiles */
} Visit;

/* Every rank has this many. */
int ring_visits(int ranks);

Visit ring_visit(Slabs slabs, int rank, int number);

/* A rank's own tiles in two parts. The pairs within the late part are kept until last, to cover the
 * sums' way home. That is three quarters of the tiles, which gives the first and the last exchange
 * about as many pairs for each byte as the others have. */
Range ring_early_tiles(Slabs slabs, int rank);
Range ring_late_tiles(Slabs slabs, int rank);

/* The most tiles that any visit brings. */
int64_t ring_most_remote_tiles(Slabs slabs);
