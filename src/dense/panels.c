/* A broadcast is a scatter and an all-gather. The owner scatters the panel in equal shares, and
 * each rank then sends its share to the others. So no link carries it more than twice, however many
 * ranks there are. */
#include "dense/panels.h"

#include "kernels/dense/table.h"

#include <stdlib.h>

/* The depth of A's parts is rounded up to this, which aligns their rows. */
enum { DEPTH_UNIT = 4, SHARE_UNIT = 256 };

/* The number of a band's columns that lie before `column`. */
static int64_t band_count(SummaSchedule schedule, int64_t band, int64_t column)
{
    int64_t block = (int64_t)1 << schedule.block_bits;
    int64_t period = block * schedule.bands;
    return column / period * block + size_min(block, size_max(0, column % period - band * block));
}

static Stage stage_of(const Tiling *tiling, SummaSchedule schedule, int rank, int64_t step)
{
    Range columns = tiling_window(tiling, MATRIX_C, rank).columns;
    Range depth = {step / schedule.bands * schedule.depth, schedule.depth};
    int64_t band = step % schedule.bands;
    BlockCyclic cyclic = {(int)schedule.block_bits, schedule.bands << schedule.block_bits,
                          band_count(schedule, band, columns.first),
                          (band << schedule.block_bits) - columns.first};
    return (Stage){step, range_overlap(depth, (Range){0, tiling->size.depth}), cyclic,
                   band_count(schedule, band, range_end(columns)) - cyclic.skip};
}

Stage panels_stage(const Panels *panels, int64_t step)
{
    const Blocks *blocks = panels->blocks;
    return stage_of(&blocks->tiling, panels->schedule, blocks->runtime->world->rank, step);
}

int64_t panels_widest(const Tiling *tiling, SummaSchedule schedule, int rank)
{
    int64_t widest = 0;
    for (int64_t band = 0; band < schedule.bands; band++) {
        widest = size_max(widest, stage_of(tiling, schedule, rank, band).width);
    }
    return widest;
}

static bool is_broadcast(const Tiling *tiling, MatrixRole which)
{
    return (which == MATRIX_A ? tiling->grid_columns : tiling->grid_rows) > 1;
}

/* A's panel serves all the bands. */
static int64_t panel_number(SummaSchedule schedule, MatrixRole which, int64_t step)
{
    return which == MATRIX_A ? step / schedule.bands : step;
}

static int64_t buffer_bytes(const Tiling *tiling, Precision precision, SummaSchedule schedule,
                            int rank, MatrixRole which, int buffer)
{
    if (!is_broadcast(tiling, which) || buffer >= panel_number(schedule, which, schedule.steps)) {
        return 0;
    }
    int64_t across = which == MATRIX_A ? tiling_window(tiling, MATRIX_A, rank).rows.count
                                       : matrix_stride(panels_widest(tiling, schedule, rank));
    int64_t depth = size_min(schedule.depth, size_round_up(tiling->size.depth, DEPTH_UNIT));
    return depth * across * precision_bytes(precision);
}

static void take_buffers(Memory *memory, const Tiling *tiling, Precision precision, int rank,
                         Panels *panels)
{
    for (MatrixRole which = MATRIX_A; which <= MATRIX_B; which++) {
        for (int buffer = 0; buffer < 2; buffer++) {
            int64_t bytes = buffer_bytes(tiling, precision, panels->schedule, rank, which, buffer);
            memory_take_zeroed(memory, (double)bytes, 1, &panels->buffers[which][buffer]);
        }
    }
}

void panels_count_memory(Memory *counter, const Tiling *tiling, Precision precision,
                         SummaSchedule schedule)
{
    take_buffers(counter, tiling, precision, 0, &(Panels){.schedule = schedule});
}

static int receivers_of(const Tiling *tiling, MatrixRole which)
{
    Slabs receivers =
        which == MATRIX_A ? tiling_columns(tiling, MATRIX_C) : tiling_rows(tiling, MATRIX_C);
    return (int)size_min(receivers.ranks, slabs_tile_count(receivers));
}

StepCost panels_step_cost(const Tiling *tiling, Precision precision, SummaSchedule schedule)
{
    if (schedule.steps == 0) {
        return (StepCost){0};
    }
    Extents size = tiling->size;
    Window own = tiling_window(tiling, MATRIX_C, 0);
    double depth = (double)size.depth / (double)schedule.steps;
    StepCost cost = {.work = (double)own.rows.count * (double)own.columns.count * depth,
                     .mean_work = (double)size.rows * (double)size.columns * depth /
                                  (tiling->grid_rows * tiling->grid_columns)};
    for (MatrixRole which = MATRIX_A; which <= MATRIX_B; which++) {
        if (is_broadcast(tiling, which)) {
            Slabs owners =
                which == MATRIX_A ? tiling_columns(tiling, which) : tiling_rows(tiling, which);
            double owned = fmin(1, (double)slabs_elements(owners, 0).count /
                                       (double)size_min(schedule.depth, size.depth));
            double bytes = depth * (double)precision_bytes(precision) *
                           (double)(which == MATRIX_A ? own.rows : own.columns).count;
            int receivers = receivers_of(tiling, which);
            cost.exchanges = PHASES;
            cost.messages += PHASES * (receivers - 1);
            cost.bytes += (owned + 1) * bytes * (receivers - 1) / receivers;
            cost.covering_work = cost.work;
        }
    }
    return cost;
}

Status panels_create(const Blocks *blocks, SummaSchedule schedule, Panels *panels)
{
    Runtime *runtime = blocks->runtime;
    *panels = (Panels){.blocks = blocks, .schedule = schedule, .memory.runtime = runtime};
    take_buffers(&panels->memory, &blocks->tiling, blocks->precision, runtime->world->rank, panels);
    return memory_check(&panels->memory);
}

void panels_destroy(Panels *panels)
{
    for (int phase = 0; phase < PHASES; phase++) {
        exchange_destroy(panels->phases[phase]);
    }
    memory_release(&panels->memory);
    *panels = (Panels){0};
}

/* The ranks of one row or column of the grid, among which a panel is broadcast. */
typedef struct {
    Slabs owners;  /* of the depth */
    int receivers; /* the first so many members have a block of C */
    int own;
    int first_rank;
    int rank_step;

    char *buffer;
    Range depth;
    int64_t depth_unit;
    int64_t slice_bytes; /* for each unit of depth */
    bool is_in_place; /* the buffer is a run of this rank's own rows of B, and needs no packing */
} RankGroup;

static Range depth_owned(const RankGroup *group, int member)
{
    return range_overlap(slabs_elements(group->owners, member), group->depth);
}

/* A range of the depth, where it lies in its owner's block. */
static View view_in_block(const Panels *panels, MatrixRole which, Range depth)
{
    const MatrixBlock *block = &panels->blocks->of[which];
    return matrix_block_view(block, which == MATRIX_A ? (Window){block->own.rows, depth}
                                                      : (Window){depth, block->own.columns});
}

static RankGroup group_of(const Panels *panels, MatrixRole which, Stage stage)
{
    const Blocks *blocks = panels->blocks;
    const Tiling *tiling = &blocks->tiling;
    int rank = blocks->runtime->world->rank;
    int across = tiling->grid_columns;
    bool is_a = which == MATRIX_A;
    int64_t slice = is_a ? blocks->of[MATRIX_A].own.rows.count : matrix_stride(stage.width);
    RankGroup group = {
        .owners = is_a ? tiling_columns(tiling, which) : tiling_rows(tiling, which),
        .receivers = receivers_of(tiling, which),
        .own = is_a ? rank % across : rank / across,
        .first_rank = is_a ? rank - rank % across : rank % across,
        .rank_step = is_a ? 1 : across,
        .buffer = panels->buffers[which][panel_number(panels->schedule, which, stage.step) % 2],
        .depth = stage.depth,
        .depth_unit = is_a ? DEPTH_UNIT : 1,
        .slice_bytes = slice * precision_bytes(blocks->precision),
    };
    group.is_in_place = !is_a && panels->schedule.bands == 1 && blocks->of[which].stride == slice &&
                        depth_owned(&group, group.own).count == stage.depth.count;
    group.buffer =
        group.is_in_place ? view_in_block(panels, which, stage.depth).data : group.buffer;
    return group;
}

static Range bytes_of(const RankGroup *group, Range depth)
{
    int64_t first = depth.count > 0 ? depth.first - group->depth.first : 0;
    return (Range){first * group->slice_bytes,
                   size_round_up(depth.count, group->depth_unit) * group->slice_bytes};
}

static Range bytes_shared(const RankGroup *group, int member)
{
    int64_t units = size_divide_up(bytes_of(group, group->depth).count, SHARE_UNIT);
    Range share = range_part((Range){0, units}, group->receivers, member);
    return (Range){share.first * SHARE_UNIT, share.count * SHARE_UNIT};
}

/* Adds this rank's end of a transfer, if it has one. */
static Status plan_move(Transfers *plan, const RankGroup *group, int from, int to, Range bytes)
{
    if (from == to || (group->own != from && group->own != to)) {
        return OK;
    }
    int peer = group->first_rank + (group->own == from ? to : from) * group->rank_step;
    Direction direction = group->own == from ? SEND : RECEIVE;
    return transfers_add(plan,
                         (Transfer){direction, peer, group->buffer + bytes.first, bytes.count});
}

static Status plan_group(Transfers plans[PHASES], const RankGroup *group)
{
    for (int owner = 0; owner < group->owners.ranks; owner++) {
        Range owned = bytes_of(group, depth_owned(group, owner));
        for (int holder = 0; owned.count > 0 && holder < group->receivers; holder++) {
            Range share = range_overlap(owned, bytes_shared(group, holder));
            TRY(share.count > 0 ? plan_move(&plans[SCATTER], group, owner, holder, share) : OK);
            for (int receiver = 0; share.count > 0 && receiver < group->receivers; receiver++) {
                TRY(receiver != owner ? plan_move(&plans[GATHER], group, holder, receiver, share)
                                      : OK);
            }
        }
    }
    return OK;
}

static View view_in_buffer(const Panels *panels, MatrixRole which, Stage stage, Range depth)
{
    RankGroup group = group_of(panels, which, stage);
    char *data = group.buffer + bytes_of(&group, depth).first;
    int64_t rows = panels->blocks->of[MATRIX_A].own.rows.count;
    return which == MATRIX_A
               ? (View){data, rows, depth.count, size_round_up(depth.count, DEPTH_UNIT)}
               : (View){data, depth.count, stage.width, matrix_stride(stage.width)};
}

static Status pack_and_plan(Panels *panels, MatrixRole which, Stage stage, Transfers plans[PHASES])
{
    Runtime *runtime = panels->blocks->runtime;
    RankGroup group = group_of(panels, which, stage);
    Range depth = depth_owned(&group, group.own);
    MatrixPack pack = {view_in_block(panels, which, depth),
                       which == MATRIX_A ? EVERY_COLUMN : stage.cyclic,
                       view_in_buffer(panels, which, stage, depth)};
    if (depth.count > 0 && !group.is_in_place) {
        TRY_COMPUTE(runtime->compute, "pack",
                    dense_kernels(runtime->device)
                        .matrix_pack[panels->blocks->precision](runtime->compute, &pack));
    }
    return plan_group(plans, &group);
}

static Status begin_phases(Panels *panels, Stage stage, bool has_a, Transfers plans[PHASES])
{
    static const char *const NAMES[PHASES] = {"scatter panel", "gather panel"};
    const Tiling *tiling = &panels->blocks->tiling;
    Runtime *runtime = panels->blocks->runtime;
    TRY(is_broadcast(tiling, MATRIX_A) && !has_a ? pack_and_plan(panels, MATRIX_A, stage, plans)
                                                 : OK);
    TRY(is_broadcast(tiling, MATRIX_B) ? pack_and_plan(panels, MATRIX_B, stage, plans) : OK);
    for (int phase = 0; phase < PHASES; phase++) {
        TRY(exchange_replace(runtime->comm, NAMES[phase], plans[phase].each,
                             (int)plans[phase].count, &panels->phases[phase]));
        TRY(exchange_begin(panels->phases[phase], runtime->compute));
    }
    return OK;
}

Status panels_begin(Panels *panels, int64_t step, bool follows)
{
    Transfers plans[PHASES] = {0};
    bool has_a = follows && step % panels->schedule.bands != 0;
    Status status = begin_phases(panels, panels_stage(panels, step), has_a, plans);
    free(plans[SCATTER].each);
    free(plans[GATHER].each);
    return status;
}

Status panels_end(Panels *panels)
{
    TRY(exchange_end(panels->phases[SCATTER], panels->blocks->runtime->compute));
    return exchange_end(panels->phases[GATHER], panels->blocks->runtime->compute);
}

View panels_a(const Panels *panels, Stage stage, int grid_column, Range *depth)
{
    RankGroup group = group_of(panels, MATRIX_A, stage);
    Range owned = depth_owned(&group, grid_column);
    *depth = (Range){owned.first - stage.depth.first, owned.count};
    return is_broadcast(&panels->blocks->tiling, MATRIX_A)
               ? view_in_buffer(panels, MATRIX_A, stage, owned)
               : view_in_block(panels, MATRIX_A, owned);
}

View panels_b(const Panels *panels, Stage stage, BlockCyclic *cyclic)
{
    bool packed = is_broadcast(&panels->blocks->tiling, MATRIX_B);
    *cyclic = packed ? EVERY_COLUMN : stage.cyclic;
    return packed ? view_in_buffer(panels, MATRIX_B, stage, stage.depth)
                  : view_in_block(panels, MATRIX_B, stage.depth);
}
