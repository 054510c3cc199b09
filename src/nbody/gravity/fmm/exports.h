/* The nodes of this rank's trees that some peers may need: the list of kernels/fmm/let.h. */
#pragma once

#include "kernels/fmm/let.h"
#include "nbody/gravity/fmm/local_tree.h"

typedef struct {
    const LocalTree *local;
    int peers;
    const int64_t *cuts; /* the caller sets one of these two, as for ExportsFind */
    const int64_t *marks;

    Buffer list;
    int64_t count;
    Counters counts;
    PartPlace *places; /* of each peer; the caller sets their blocks */
    PartPlace *places_on_device;
} Exports;

/* The arrays that do not grow. */
void exports_take(Memory *memory, int peers, Exports *exports);
void exports_reserve(Memory *memory, double count, Exports *exports);

/* Only queues its work. */
Status exports_select(Exports *exports, Stream *stream);

/* Waits for the selection, and repeats it with more room until all exports fit. */
Status exports_count(Exports *exports, Stream *stream);

/* The size of a peer's part, once they are counted. */
int64_t exports_blocks(const Exports *exports, int peer);

/* These two only queue their work, with the places as they are. */
Status exports_mark(const Exports *exports, Stream *stream, int64_t *marks);
Status exports_pack(const Exports *exports, Stream *stream, Range blocks, void *packed);
