#include "nbody/gravity/treepm/remap.h"

#include "kernels/treepm/table.h"

#include <stdlib.h>

enum { IMAGES = 3, MOST_OVERLAPS = IMAGES * IMAGES * (IMAGES + 1) };

/* Points that two bricks have in common, counted from the first of each. */
typedef struct {
    int count[3];
    int within[REMAP_ENDS][3];
    bool negates;
} Overlap;

/* Returns how many there are: a patch meets a pencil once in each periodic image. */
static int find_overlaps(const Brick *patch, const Brick *pencil, const RemapShape *shape,
                         Overlap overlaps[MOST_OVERLAPS])
{
    int count = 1;
    for (int axis = 0; axis < 3 && count > 0; axis++) {
        int before = count;
        count = 0;
        int halves = axis == 2 && shape->fold.halves == 2 ? 2 : 1;
        for (int image = -halves; image <= 1; image++) {
            int start = patch->first[axis] + image * (shape->side / halves);
            int first = (int)size_max(start, pencil->first[axis]);
            int end = (int)size_min(start + patch->count[axis],
                                    pencil->first[axis] + pencil->count[axis]);
            for (int k = 0; first < end && k < before; k++) {
                Overlap *overlap = &overlaps[count++];
                *overlap = axis > 0 ? overlaps[k] : (Overlap){0};
                overlap->count[axis] = end - first;
                overlap->negates = halves == 2 && shape->fold.parity && image % 2 != 0;
                overlap->within[PATCHES][axis] = first - start;
                overlap->within[PENCILS][axis] = first - pencil->first[axis];
            }
        }
    }
    return count;
}

typedef struct {
    RemapShape shape;
    int rank;
    BrickCopy *copies;
    int64_t count;
    int64_t capacity;
    int64_t most_rows;
    int64_t *starts[REMAP_ENDS]; /* the words of each rank's message, at rank + 1; then summed */
} Planner;

static BrickPlace place_within(const MeshPiece *piece, const int at[3], int words)
{
    const BrickPlace *place = &piece->place;
    return (BrickPlace){
        words * (place->first + at[0] * place->pitch[0] + at[1] * place->pitch[1] + at[2]),
        {words * place->pitch[0], words * place->pitch[1]}};
}

/* `staged` is the end whose place is in a message, or REMAP_ENDS for neither. */
static Status add_copies(Planner *planner, const MeshPiece *patch, const MeshPiece *pencil,
                         RemapEnd staged, int64_t *words_so_far)
{
    int words = planner->shape.item_words;
    Overlap overlaps[MOST_OVERLAPS];
    int count = find_overlaps(&patch->brick, &pencil->brick, &planner->shape, overlaps);
    TRY(RESERVE(planner->copies, planner->capacity, planner->count + count));
    for (const Overlap *one = overlaps; one < overlaps + count; one++) {
        BrickCopy copy = {{one->count[0], one->count[1], words * one->count[2]},
                          {place_within(patch, one->within[PATCHES], words),
                           place_within(pencil, one->within[PENCILS], words)},
                          one->negates && staged != PATCHES};
        if (staged < REMAP_ENDS) {
            int64_t plane = (int64_t)copy.count[1] * copy.count[2];
            copy.places[staged] = (BrickPlace){*words_so_far, {plane, copy.count[2]}};
            *words_so_far += copy.count[0] * plane;
        }
        planner->copies[planner->count++] = copy;
        planner->most_rows = size_max(planner->most_rows, (int64_t)copy.count[0] * copy.count[1]);
    }
    return OK;
}

/* Both ends list a message's parts in the order of the patches. */
static Status list_copies(Planner *planner, Remap *remap)
{
    RemapShape shape = planner->shape;
    int rank = planner->rank;
    const MeshPiece *end = shape.patches + shape.patch_count;
    const MeshPiece *own = shape.patches;
    while (own < end && own->rank < rank) {
        own++;
    }

    int64_t words = 0;
    for (int peer = 0; peer < shape.ranks; peer++) {
        for (const MeshPiece *patch = own; peer != rank && patch < end && patch->rank == rank;
             patch++) {
            TRY(add_copies(planner, patch, &shape.pencils[peer], PENCILS, &words));
        }
        planner->starts[PATCHES][peer + 1] = words;
    }
    remap->of_end[PATCHES] = (Range){0, planner->count};

    words = 0;
    const MeshPiece *patch = shape.patches;
    for (int peer = 0; peer < shape.ranks; peer++) {
        for (; patch < end && patch->rank == peer; patch++) {
            TRY(peer != rank ? add_copies(planner, patch, &shape.pencils[rank], PATCHES, &words)
                             : OK);
        }
        planner->starts[PENCILS][peer + 1] = words;
    }
    int64_t first = remap->of_end[PATCHES].count;
    remap->of_end[PENCILS] = (Range){first, planner->count - first};

    first = planner->count;
    for (patch = own; patch < end && patch->rank == rank; patch++) {
        TRY(add_copies(planner, patch, &shape.pencils[rank], REMAP_ENDS, &words));
    }
    remap->local = (Range){first, planner->count - first};
    remap->most_rows = planner->most_rows;
    return OK;
}

/* Each rank starts with the next one, so that they do not all send to the same at once. */
static Status plan_exchange(const Planner *planner, RemapEnd target, Transfer *transfers,
                            Remap *remap)
{
    int ranks = planner->shape.ranks;
    int count = 0;
    for (int ahead = 1; ahead < ranks; ahead++) {
        int peer = (planner->rank + ahead) % ranks;
        for (RemapEnd end = 0; end < REMAP_ENDS; end++) {
            const int64_t *starts = planner->starts[end] + peer;
            transfers[count++] = (Transfer){end == target ? RECEIVE : SEND, peer,
                                            (uint32_t *)remap->messages[end].data + starts[0],
                                            BYTES_OF(uint32_t, starts[1] - starts[0])};
        }
    }
    return exchange_replace(remap->memory->runtime->comm, remap->name, transfers, count,
                            &remap->toward[target]);
}

void remap_count_memory(Memory *memory, double words)
{
    memory_reserve(memory, memory->ranks > 1 ? words : 0, sizeof(uint32_t), &(Buffer){0});
}

static Status plan(Planner *planner, Transfer *transfers, Remap *remap)
{
    Runtime *runtime = remap->memory->runtime;
    TRY(list_copies(planner, remap));
    TRY(runtime_synchronize(runtime));
    memory_reserve(remap->memory, (double)planner->count, sizeof(BrickCopy), &remap->copies);
    for (RemapEnd end = 0; end < REMAP_ENDS; end++) {
        memory_reserve(remap->memory, (double)planner->starts[end][planner->shape.ranks],
                       sizeof(uint32_t), &remap->messages[end]);
    }
    TRY(memory_check(remap->memory));
    TRY(runtime_copy(runtime, remap->copies.data, planner->copies,
                     BYTES_OF(BrickCopy, planner->count)));
    TRY(plan_exchange(planner, PATCHES, transfers, remap));
    return plan_exchange(planner, PENCILS, transfers, remap);
}

Status remap_plan(Remap *remap, RemapShape shape)
{
    Planner planner = {.shape = shape, .rank = remap->memory->runtime->world->rank};
    Transfer *transfers;
    Memory memory = {0};
    MEMORY_TAKE_IN(&memory, IN_HOST, planner.starts[PATCHES], shape.ranks + 1);
    MEMORY_TAKE_IN(&memory, IN_HOST, planner.starts[PENCILS], shape.ranks + 1);
    MEMORY_TAKE_IN(&memory, IN_HOST, transfers, 2 * shape.ranks);
    Status status = memory_check(&memory);
    status = status ? status : plan(&planner, transfers, remap);
    memory_release(&memory);
    free(planner.copies);
    return status;
}

void remap_destroy(Remap *remap)
{
    exchange_destroy(remap->toward[PATCHES]);
    exchange_destroy(remap->toward[PENCILS]);
}

static Status copy(const Remap *remap, Range copies, BricksCopy job)
{
    Runtime *runtime = remap->memory->runtime;
    job.count = copies.count;
    job.copies = (const BrickCopy *)remap->copies.data + copies.first;
    job.most_rows = remap->most_rows;
    if (copies.count > 0) {
        TRY_COMPUTE(runtime->compute, "remap",
                    treepm_kernels(runtime->device).bricks_copy(runtime->compute, &job));
    }
    return OK;
}

/* Between one end's array and its messages, which stand for the other end. */
static Status stage(const Remap *remap, RemapEnd end, BricksCopy job)
{
    job.arrays[!end] = remap->messages[end].data;
    return copy(remap, remap->of_end[end], job);
}

Status remap_run(Remap *remap, void *const arrays[REMAP_ENDS], RemapEnd target, bool adds,
                 Beside beside)
{
    Stream *compute = remap->memory->runtime->compute;
    BricksCopy job = {.arrays = {arrays[PATCHES], arrays[PENCILS]}, .target = (int)target};
    TRY(stage(remap, !target, job));
    TRY(exchange_begin(remap->toward[target], compute));
    job.adds = adds;
    TRY(copy(remap, remap->local, job));
    TRY(beside.queue ? beside.queue(beside.context) : OK);
    TRY(exchange_end(remap->toward[target], compute));
    return stage(remap, target, job);
}

Status remap_add_traffic(RemapShape shape, RankTraffic *traffic)
{
    int *last_sender; /* to each pencil, plus one */
    TRY(ALLOCATE(last_sender, shape.ranks));
    for (const MeshPiece *patch = shape.patches; patch < shape.patches + shape.patch_count;
         patch++) {
        for (int peer = 0; peer < shape.ranks; peer++) {
            Overlap overlaps[MOST_OVERLAPS];
            int count =
                peer == patch->rank
                    ? 0
                    : find_overlaps(&patch->brick, &shape.pencils[peer].brick, &shape, overlaps);
            for (const Overlap *one = overlaps; one < overlaps + count; one++) {
                double points = (double)one->count[0] * one->count[1] * one->count[2];
                int ends[] = {patch->rank, peer};
                for (int end = 0; end < REMAP_ENDS; end++) {
                    traffic[ends[end]].messages += last_sender[peer] != patch->rank + 1;
                    traffic[ends[end]].bytes += points * shape.item_words * sizeof(uint32_t);
                }
                last_sender[peer] = patch->rank + 1;
            }
        }
    }
    free(last_sender);
    return OK;
}
