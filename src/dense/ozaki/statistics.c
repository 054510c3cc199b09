#include "dense/ozaki/statistics.h"

#include "kernels/dense/table.h"

#include <float.h>
#include <stdlib.h>

enum { REDUCED_AT_ONCE = 1 << 18 };

void statistics_take_arrays(Memory *memory, FactorStatistics *factor)
{
    MEMORY_TAKE(memory, factor->device_fields, factor->count * STATISTICS_FIELDS);
    MEMORY_TAKE(memory, factor->device_quantizers, factor->count);
    MEMORY_TAKE_IN(memory, IN_PINNED, factor->fields, factor->count * STATISTICS_FIELDS);
    MEMORY_TAKE_IN(memory, IN_PINNED, factor->quantizers, factor->count);
    MEMORY_TAKE_IN(memory, IN_HOST, factor->vectors, factor->count);
}

static Status queue_pass(FactorStatistics *factor, bool is_first)
{
    const Blocks *blocks = factor->blocks;
    Runtime *runtime = blocks->runtime;
    Stream *stream = runtime->compute;
    int64_t bytes = BYTES_OF(int64_t, factor->count * STATISTICS_FIELDS);
    Statistics statistics = {blocks_view(blocks, factor->which), factor->which == MATRIX_B,
                             is_first ? NULL : factor->device_quantizers, factor->device_fields};
    TRY(stream_copy(stream, factor->device_quantizers, factor->quantizers,
                    is_first ? 0 : BYTES_OF(Quantizer, factor->count)));
    TRY(stream_zero(stream, statistics.fields, bytes));
    TRY_COMPUTE(stream, "survey",
                dense_kernels(runtime->device).statistics[blocks->precision](stream, &statistics));
    return stream_copy(stream, factor->fields, statistics.fields, bytes);
}

/* An all-reduce of `count` values, in chunks. This rank has those in `own`, and gets their results.
 * It counts as having zeros elsewhere. */
static Status reduce_in_chunks(World *world, int64_t count, Range own, int64_t *values,
                               Reduction reduction)
{
    int64_t *buffer = NULL;
    Status status = world_agree(world, ALLOCATE(buffer, size_min(count, REDUCED_AT_ONCE)));
    for (int64_t first = 0; !status && first < count; first += REDUCED_AT_ONCE) {
        Range chunk = {first, size_min(REDUCED_AT_ONCE, count - first)};
        for (int64_t i = first; i < range_end(chunk); i++) {
            buffer[i - first] = range_holds(own, i) ? values[i - own.first] : 0;
        }
        status = world_reduce(world, buffer, (int)chunk.count, reduction);
        Range both = range_overlap(own, chunk);
        for (int64_t i = both.first; i < range_end(both); i++) {
            values[i - own.first] = buffer[i - first];
        }
    }
    free(buffer);
    return status;
}

/* A row of A is spread over a row of the grid, and a column of B over a column of it. */
static Status reduce_over_grid(FactorStatistics *factor, bool is_first)
{
    const Blocks *blocks = factor->blocks;
    const MatrixBlock *block = &blocks->of[factor->which];
    bool is_a = factor->which == MATRIX_A;
    int ranks = is_a ? blocks->tiling.grid_columns : blocks->tiling.grid_rows;
    Range own = is_a ? block->own.rows : block->own.columns;
    for (int f = 0; ranks > 1 && f < STATISTICS_FIELDS; f++) {
        TRY(reduce_in_chunks(blocks->runtime->world, is_a ? block->rows : block->columns, own,
                             factor->fields + f * factor->count,
                             is_first && f < STATISTICS_MAXIMA ? REDUCE_MAX : REDUCE_SUM));
    }
    return OK;
}

static Status make_pass(FactorStatistics factors[2], bool is_first)
{
    TRY(queue_pass(&factors[0], is_first));
    TRY(queue_pass(&factors[1], is_first));
    TRY(runtime_synchronize(factors->blocks->runtime));
    TRY(reduce_over_grid(&factors[0], is_first));
    return reduce_over_grid(&factors[1], is_first);
}

static int64_t field(const FactorStatistics *factor, int name, int64_t vector)
{
    return factor->fields[name * factor->count + vector];
}

/* Returns the largest exponent. */
static int64_t set_quantizers(FactorStatistics *factor)
{
    int64_t highest = 0;
    for (int64_t i = 0; i < factor->count; i++) {
        int64_t count = size_max(1, field(factor, STATISTICS_COUNT, i));
        int64_t exponents = field(factor, STATISTICS_EXPONENTS, i);
        Quantizer quantizer = {
            .top = (int32_t)field(factor, STATISTICS_TOP, i) - STATISTICS_BIAS,
            .middle = (int32_t)(exponents / count) - STATISTICS_BIAS,
            .clip = (uint32_t)((3 * (count + exponents % count) << CLIPPED_BITS) / count),
        };
        factor->quantizers[i] = quantizer;
        factor->vectors[i] =
            (VectorSizes){.is_zero = field(factor, STATISTICS_COUNT, i) == 0,
                          .bottom = STATISTICS_BIAS - (int)field(factor, STATISTICS_BOTTOM, i),
                          .norm_unit = quantizer.top - SIZE_BITS,
                          .mean_unit = quantizer.middle - CLIPPED_BITS};
        highest = size_max(highest, quantizer.top);
    }
    return highest;
}

static void finish_vectors(FactorStatistics *factor)
{
    double length = (double)factor->blocks->tiling.size.depth;
    for (int64_t i = 0; i < factor->count; i++) {
        VectorSizes *vector = &factor->vectors[i];
        if (vector->is_zero) {
            continue;
        }
        double clipped = (double)field(factor, STATISTICS_CLIPPED, i);
        double squares = (double)field(factor, STATISTICS_CLIPPED_SQUARES, i);
        vector->norm = sqrt((double)field(factor, STATISTICS_SQUARES, i));
        vector->mean = clipped / length;
        vector->variation = sqrt(fmax(0, length * squares / (clipped * clipped) - 1));
        vector->excess = ldexp((double)field(factor, STATISTICS_SIZES, i) / clipped,
                               vector->norm_unit - vector->mean_unit);
    }
}

Status statistics_find(FactorStatistics factors[2], bool *is_finite)
{
    TRY(make_pass(factors, true));
    int64_t highest = size_max(set_quantizers(&factors[0]), set_quantizers(&factors[1]));
    TRY(world_reduce(factors->blocks->runtime->world, &highest, 1, REDUCE_MAX));
    *is_finite = highest < DBL_MAX_EXP;
    if (*is_finite) {
        TRY(make_pass(factors, false));
        finish_vectors(&factors[0]);
        finish_vectors(&factors[1]);
    }
    return OK;
}
