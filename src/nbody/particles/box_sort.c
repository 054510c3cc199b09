/* The sort in a box, which needs no second buffer of particles. The spare buffer has three parts,
 * and each serves in turn:
 *
 *     bytes a particle    to migrate    to sort        to permute      then
 *     4                   order         order          order           the solver's
 *     16                  keys          keys           points          points
 *     33 or more          buckets       scratch        half of each    forces, and the arena
 *
 * Buckets that need more room take all three. All of a rank's particles may leave at once, so on
 * several ranks the spare buffer is as large as theirs. */
#include "kernels/particles/table.h"
#include "nbody/particles/sorter.h"

enum {
    BEFORE_FORCES = sizeof(int32_t) + sizeof(Point),
    CAPACITY_UNIT = 64, /* keeps the parts aligned */
};

_Static_assert(2 * sizeof(uint64_t) <= sizeof(Point) &&
                   sizeof(int32_t) + SORT_BYTES_EACH <= BOX_SCRATCH_BYTES &&
                   sizeof(Particle) / 2 <= BOX_SCRATCH_BYTES &&
                   BEFORE_FORCES + BOX_SCRATCH_BYTES <= sizeof(Particle),
               "each part holds what it must");

/* The order is the same at each depth. A deeper sort takes more passes, and leaves fewer ties. */
enum { SHORT_KEYS, FULL_KEYS, THREE_SORTS };

static int64_t bytes_each(int ranks)
{
    return ranks > 1 ? (int64_t)sizeof(Particle) : BEFORE_FORCES + BOX_SCRATCH_BYTES;
}

static double spare_bytes(int ranks, double count)
{
    return (count + CAPACITY_UNIT) * (double)bytes_each(ranks) + SORT_OWN_BYTES;
}

static int64_t capacity_of(const SortedParticles *sorted)
{
    int64_t each = bytes_each(sorted->runtime->world->size);
    return (sorted->spare.bytes - SORT_OWN_BYTES) / each / CAPACITY_UNIT * CAPACITY_UNIT;
}

static void count_memory(Memory *memory, double particles, double cells)
{
    memory_reserve(memory, spare_bytes(memory->ranks, particles), 1, &(Buffer){0});
    memory_reserve(memory, cells + 1, sizeof(int32_t), &(Buffer){0});
}

Arena sorted_plan_arena(int ranks, double particles)
{
    double taken = (particles + CAPACITY_UNIT) * BEFORE_FORCES + particles * sizeof(Force);
    return (Arena){.bytes = spare_bytes(ranks, particles) - taken};
}

static Status reserve(SortedParticles *sorted, int64_t count)
{
    TRY(sorted_check_count(count));
    memory_reserve(sorted->memory, spare_bytes(sorted->runtime->world->size, (double)count), 1,
                   &sorted->spare);
    TRY(memory_check(sorted->memory));
    int64_t capacity = capacity_of(sorted);
    sorted->order = (Buffer){sorted->spare.data, BYTES_OF(int32_t, capacity)};
    sorted->points =
        (Buffer){(char *)sorted->order.data + sorted->order.bytes, BYTES_OF(Point, capacity)};
    sorted->forces = (Buffer){(char *)sorted->points.data + sorted->points.bytes,
                              sorted->spare.bytes - sorted->order.bytes - sorted->points.bytes};
    return OK;
}

/* Those that have left count as one more cell. */
static int cell_bits(const SortedParticles *sorted)
{
    return bits_to_hold((uint64_t)sorted_own_cells(sorted).count);
}

/* Short keys fill the last pass of a radix sort by bytes. */
static int curve_bits(const SortedParticles *sorted)
{
    const int least = 15;
    int cells = cell_bits(sorted);
    return (sorted->sort_depth == SHORT_KEYS ? (int)size_round_up(cells + least, 8) : 64) - cells;
}

static BoxKey keys_of(const SortedParticles *sorted, Range run)
{
    return (BoxKey){.run = run,
                    .partition = sorted->partition,
                    .curve_bits = curve_bits(sorted),
                    .particles = sorted->particles.data,
                    .keys = sorted->points.data,
                    .order = sorted->order.data};
}

static Status fill_buckets(SortedParticles *sorted, Unsorted *unsorted)
{
    Runtime *runtime = sorted->runtime;
    Buckets *buckets = &unsorted->buckets;
    TRY(reserve(sorted, sorted->count));
    bool has_keys = BYTES_OF(Particle, buckets->count) <= sorted->forces.bytes;
    buckets->copies = has_keys ? sorted->forces.data : sorted->spare.data;
    unsorted->keyed = has_keys ? sorted->count : 0;
    BoxKey key = keys_of(sorted, (Range){0, sorted->count});
    key.keys = has_keys ? key.keys : NULL;
    key.buckets = *buckets;
    TRY_COMPUTE(runtime->compute, "keys",
                particle_kernels(runtime->device).box_key(runtime->compute, &key));
    return OK;
}

static bool has_room(const SortedParticles *sorted, int64_t count)
{
    return sorter_holds_particles(&sorted->particles, count) &&
           spare_bytes(sorted->runtime->world->size, (double)count) <= (double)sorted->spare.bytes;
}

static SortKeys sorting_of(const SortedParticles *sorted, int64_t count, int bits)
{
    uint64_t *keys = sorted->points.data;
    int32_t *sorted_order = sorted->forces.data;
    return (SortKeys){.count = count,
                      .bits = bits,
                      .keys = keys,
                      .order = sorted->order.data,
                      .sorted_keys = keys + capacity_of(sorted),
                      .sorted_order = sorted_order,
                      .scratch = sorted_order + capacity_of(sorted)};
}

/* Fails to be `done` if ties are too long. */
static Status sort_once(SortedParticles *sorted, Unsorted unsorted, bool *done)
{
    Stream *compute = sorted->runtime->compute;
    ParticleKernels kernels = particle_kernels(sorted->runtime->device);
    BoxKey key = keys_of(sorted, (Range){unsorted.keyed, unsorted.count - unsorted.keyed});
    SortKeys sorting = sorting_of(sorted, unsorted.count, cell_bits(sorted) + key.curve_bits);
    BoxBreakTies ties = {.count = sorted->count,
                         .unsorted = unsorted.count,
                         .grid = sorted->partition.grid,
                         .particles = key.particles,
                         .keys = sorting.sorted_keys,
                         .order = sorting.sorted_order,
                         .settled = sorted->order.data,
                         .is_too_long = sorted->long_ties.on_device};
    TRY(span_begin(compute, SPAN_COMPUTE, "sort"));
    TRY(kernels.box_key(compute, &key));
    TRY(kernels.sort_keys(compute, &sorting));
    TRY(kernels.box_break_ties(compute, &ties));
    TRY(span_end(compute));
    TRY(counters_fetch(&sorted->long_ties, compute, 1));
    *done = !sorted->long_ties.own[0];
    return OK;
}

/* Stable sorts, from the least significant key up. */
static Status sort_three_times(SortedParticles *sorted, int64_t count)
{
    Stream *compute = sorted->runtime->compute;
    ParticleKernels kernels = particle_kernels(sorted->runtime->device);
    const int bits[] = {
        [KEY_OF_INDEX] = 63, [KEY_OF_PLACE] = FULL_CURVE_BITS, [KEY_OF_CELL] = cell_bits(sorted)};
    TRY(span_begin(compute, SPAN_COMPUTE, "sort"));
    for (KeyKind kind = KEY_OF_INDEX; kind <= KEY_OF_CELL; kind++) {
        SortKeys sorting = sorting_of(sorted, count, bits[kind]);
        BoxRekey rekey = {count,        kind,         sorted->partition, sorted->particles.data,
                          sorting.keys, sorting.order};
        TRY(kernels.box_rekey(compute, &rekey));
        TRY(kernels.sort_keys(compute, &sorting));
        TRY(stream_copy(compute, sorting.order, sorting.sorted_order, BYTES_OF(int32_t, count)));
    }
    return span_end(compute);
}

/* Leaves the order, and the sorted keys. */
static Status find_order(SortedParticles *sorted, Unsorted unsorted)
{
    for (; sorted->sort_depth < THREE_SORTS; sorted->sort_depth++, unsorted.keyed = 0) {
        bool done;
        TRY(sort_once(sorted, unsorted, &done));
        if (done) {
            return OK;
        }
    }
    return sort_three_times(sorted, unsorted.count);
}

static Status sort(SortedParticles *sorted, Unsorted unsorted)
{
    Stream *compute = sorted->runtime->compute;
    ParticleKernels kernels = particle_kernels(sorted->runtime->device);
    int64_t cells = sorted_own_cells(sorted).count;
    if (!sorted->long_ties.on_device) {
        counters_take(sorted->memory, 1, &sorted->long_ties);
    }
    memory_reserve(sorted->memory, (double)cells + 1, sizeof(int32_t), &sorted->starts);
    TRY(reserve(sorted, unsorted.count));
    sorted->arena = (Arena){sorted->forces.data, (double)sorted->forces.bytes,
                            (double)BYTES_OF(Force, sorted->count)};
    TRY(find_order(sorted, unsorted));

    CellsFind find = {.count = sorted->count,
                      .curve_bits = sorted->sort_depth < THREE_SORTS ? curve_bits(sorted) : 0,
                      .cells = cells,
                      .keys = sorting_of(sorted, 0, 0).sorted_keys,
                      .starts = sorted->starts.data};
    BoxPermute permute = {.count = sorted->count,
                          .unsorted = unsorted.count,
                          .grid = sorted->partition.grid,
                          .mass_scale = sorted->mass_scale,
                          .tags = sorted->tags,
                          .order = sorted->order.data,
                          .particles = sorted->particles.data,
                          .halves = sorted->forces.data,
                          .points = sorted->points.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "sort"));
    TRY(kernels.cells_find(compute, &find));
    TRY(kernels.box_permute(compute, &permute));
    return span_end(compute);
}

const Sorter BOX_SORTER = {count_memory, fill_buckets, has_room, sort};
