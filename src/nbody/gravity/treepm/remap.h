/* Moves a periodic mesh between two distributions over the ranks, either way. Each pair of ranks
 * that has points in common swaps one message. */
#pragma once

#include "kernels/treepm/modes.h"
#include "runtime/memory.h"

/* A brick that a rank holds, in one of its arrays. */
typedef struct {
    int rank;
    Brick brick;
    BrickPlace place;
} MeshPiece;

/* The distributions. Patches may overlap, and reach past the mesh's faces; pencils do neither. */
typedef enum { PATCHES, PENCILS, REMAP_ENDS } RemapEnd;

typedef struct {
    int side;
    int item_words; /* the 32-bit words of a point */
    int ranks;
    const MeshPiece *patches; /* in the order of their ranks */
    int64_t patch_count;
    const MeshPiece *pencils; /* one for each rank */
    Fold fold;                /* of those; a folded mesh only moves to them. Zeros for none */
} RemapShape;

/* Work to queue while a transfer is under way. Both may be NULL. */
typedef struct {
    Status (*queue)(void *context);
    void *context;
} Beside;

/* Start it zeroed, but for the first two. */
typedef struct {
    Memory *memory;
    const char *name;
    Buffer copies;
    Range of_end[REMAP_ENDS]; /* the copies between an end's array and its messages */
    Range local;              /* those between the two arrays */
    int64_t most_rows;
    Buffer messages[REMAP_ENDS];
    Exchange *toward[REMAP_ENDS];
} Remap;

/* For this many words at both ends together. */
void remap_count_memory(Memory *memory, double words);

/* Replaces any earlier plan, for which it waits. Not collective. */
Status remap_plan(Remap *remap, RemapShape shape);
void remap_destroy(Remap *remap);

/* Collective; only queues its work. With `adds`, the words are added as integers. */
Status remap_run(Remap *remap, void *const arrays[REMAP_ENDS], RemapEnd target, bool adds,
                 Beside beside);

typedef struct {
    double messages;
    double bytes;
} RankTraffic;

/* Adds what each rank sends in a run there and back, which is also what it receives. */
Status remap_add_traffic(RemapShape shape, RankTraffic *traffic);
