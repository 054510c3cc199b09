/* A panel's owner would have to send it once to every rank. So it is scattered in equal shares, and
 * each rank then sends its share to the others: no link carries it more than twice. */
#include "dense/panels.h"

#include "kernels/dense/table.h"

#include <stdlib.h>

/* The depth of A's parts is rounded up to this, which aligns their rows. */
enum { DEPTH_UNIT = 4, SHARE_UNIT = 256 };

/* A band's columns below `column`. */
static int64_t band_count(Cut cut, int64_t band, int64_t column)
{
    int64_t tooth = (int64_t)1 << cut.tooth_bits;
    int64_t period = tooth * cut.bands;
    return column / period * tooth + size_min(tooth, size_max(0, column % period - band * tooth));
}

static Stage stage_of(const Tiling *tiling, Cut cut, int rank, int64_t step)
{
    Range columns = tiling_window(tiling, MATRIX_C, rank).columns;
    Range depth = {step / cut.bands * cut.depth, cut.depth};
    int64_t band = step % cut.bands;
    Comb comb = {(int)cut.tooth_bits, cut.bands << cut.tooth_bits,
                 band_count(cut, band, columns.first), (band << cut.tooth_bits) - columns.first};
    return (Stage){step, range_overlap(depth, (Range){0, tiling->size.depth}), comb,
                   band_count(cut, band, range_end(columns)) - comb.skip};
}

Stage panels_stage(const Panels *panels, int64_t step)
{
    const Blocks *blocks = panels->blocks;
    return stage_of(&blocks->tiling, panels->cut, blocks->runtime->world->rank, step);
}

int64_t panels_widest(const Tiling *tiling, Cut cut, int rank)
{
    int64_t widest = 0;
    for (int64_t band = 0; band < cut.bands; band++) {
        widest = size_max(widest, stage_of(tiling, cut, rank, band).width);
    }
    return widest;
}

static bool travels(const Tiling *tiling, Which which)
{
    return (which == MATRIX_A ? tiling->grid_columns : tiling->grid_rows) > 1;
}

/* A's panel serves all the bands. */
static int64_t panel_number(Cut cut, Which which, int64_t step)
{
    return which == MATRIX_A ? step / cut.bands : step;
}

static int64_t buffer_bytes(const Tiling *tiling, Precision precision, Cut cut, int rank,
                            Which which, int buffer)
{
    if (!travels(tiling, which) || buffer >= panel_number(cut, which, cut.steps)) {
        return 0;
    }
    int64_t across = which == MATRIX_A ? tiling_window(tiling, MATRIX_A, rank).rows.count
                                       : matrix_stride(panels_widest(tiling, cut, rank));
    int64_t depth = size_min(cut.depth, size_round_up(tiling->size.depth, DEPTH_UNIT));
    return depth * across * precision_bytes(precision);
}

int64_t panels_bytes(const Tiling *tiling, Precision precision, Cut cut, int rank)
{
    int64_t bytes = 0;
    for (int buffer = 0; buffer < 2; buffer++) {
        bytes += buffer_bytes(tiling, precision, cut, rank, MATRIX_A, buffer) +
                 buffer_bytes(tiling, precision, cut, rank, MATRIX_B, buffer);
    }
    return bytes;
}

static int takers_of(const Tiling *tiling, Which which)
{
    Slabs takers =
        which == MATRIX_A ? tiling_columns(tiling, MATRIX_C) : tiling_rows(tiling, MATRIX_C);
    return (int)size_min(takers.ranks, slabs_tile_count(takers));
}

StepCost panels_load(const Tiling *tiling, Precision precision, Cut cut)
{
    if (cut.steps == 0) {
        return (StepCost){0};
    }
    Extents size = tiling->size;
    Window own = tiling_window(tiling, MATRIX_C, 0);
    double depth = (double)size.depth / (double)cut.steps;
    StepCost load = {.work = (double)own.rows.count * (double)own.columns.count * depth,
                     .mean_work = (double)size.rows * (double)size.columns * depth /
                                  (tiling->grid_rows * tiling->grid_columns)};
    for (Which which = MATRIX_A; which <= MATRIX_B; which++) {
        if (travels(tiling, which)) {
            Slabs owners =
                which == MATRIX_A ? tiling_columns(tiling, which) : tiling_rows(tiling, which);
            double owned = fmin(1, (double)slabs_elements(owners, 0).count /
                                       (double)size_min(cut.depth, size.depth));
            double bytes = depth * (double)precision_bytes(precision) *
                           (double)(which == MATRIX_A ? own.rows : own.columns).count;
            int takers = takers_of(tiling, which);
            load.exchanges = LEGS;
            load.messages += LEGS * (takers - 1);
            load.bytes += (owned + 1) * bytes * (takers - 1) / takers;
            load.covering_work = load.work;
        }
    }
    return load;
}

Status panels_create(const Blocks *blocks, Cut cut, Panels *panels)
{
    *panels = (Panels){.blocks = blocks, .cut = cut};
    for (Which which = MATRIX_A; which <= MATRIX_B; which++) {
        for (int buffer = 0; buffer < 2; buffer++) {
            int64_t bytes = buffer_bytes(&blocks->tiling, blocks->precision, cut,
                                         blocks->runtime->world->rank, which, buffer);
            TRY(runtime_allocate_zeroed(blocks->runtime, bytes, &panels->buffers[which][buffer]));
        }
    }
    return OK;
}

void panels_destroy(Panels *panels)
{
    for (int leg = 0; leg < LEGS; leg++) {
        exchange_destroy(panels->legs[leg]);
    }
    for (int buffer = 0; panels->blocks && buffer < 2; buffer++) {
        DEVICE_RELEASE(panels->blocks->runtime->device, panels->buffers[MATRIX_A][buffer],
                       panels->buffers[MATRIX_B][buffer]);
    }
    *panels = (Panels){0};
}

/* The ranks of one row or column of the grid, among whom a panel travels. */
typedef struct {
    Slabs owners; /* of the depth */
    int takers;   /* the first so many have a part of C */
    int own;
    int first_rank;
    int rank_step;

    char *buffer;
    Range depth;
    int64_t depth_unit;
    int64_t slice_bytes; /* for each unit of depth */
} Team;

static Team team_of(const Panels *panels, Which which, Stage stage)
{
    const Blocks *blocks = panels->blocks;
    const Tiling *tiling = &blocks->tiling;
    int rank = blocks->runtime->world->rank;
    int across = tiling->grid_columns;
    bool is_a = which == MATRIX_A;
    int64_t slice = is_a ? blocks->of[MATRIX_A].own.rows.count : matrix_stride(stage.width);
    return (Team){
        .owners = is_a ? tiling_columns(tiling, which) : tiling_rows(tiling, which),
        .takers = takers_of(tiling, which),
        .own = is_a ? rank % across : rank / across,
        .first_rank = is_a ? rank - rank % across : rank % across,
        .rank_step = is_a ? 1 : across,
        .buffer = panels->buffers[which][panel_number(panels->cut, which, stage.step) % 2],
        .depth = stage.depth,
        .depth_unit = is_a ? DEPTH_UNIT : 1,
        .slice_bytes = slice * precision_bytes(blocks->precision),
    };
}

static Range depth_owned(const Team *team, int member)
{
    return range_overlap(slabs_elements(team->owners, member), team->depth);
}

static Range bytes_of(const Team *team, Range depth)
{
    int64_t first = depth.count > 0 ? depth.first - team->depth.first : 0;
    return (Range){first * team->slice_bytes,
                   size_round_up(depth.count, team->depth_unit) * team->slice_bytes};
}

static Range bytes_shared(const Team *team, int member)
{
    int64_t units = size_divide_up(bytes_of(team, team->depth).count, SHARE_UNIT);
    Range share = range_part((Range){0, units}, team->takers, member);
    return (Range){share.first * SHARE_UNIT, share.count * SHARE_UNIT};
}

typedef struct {
    Transfer *transfers;
    int64_t count;
    int64_t capacity;
} Plan;

/* Adds this rank's end of a transfer, if it has one. */
static Status plan_move(Plan *plan, const Team *team, int from, int to, Range bytes)
{
    if (from == to || (team->own != from && team->own != to)) {
        return OK;
    }
    TRY(RESERVE(plan->transfers, plan->capacity, plan->count + 1));
    int peer = team->first_rank + (team->own == from ? to : from) * team->rank_step;
    plan->transfers[plan->count++] = (Transfer){team->own == from ? SEND : RECEIVE, peer,
                                                team->buffer + bytes.first, bytes.count};
    return OK;
}

static Status plan_team(Plan plans[LEGS], const Team *team)
{
    for (int owner = 0; owner < team->owners.ranks; owner++) {
        Range owned = bytes_of(team, depth_owned(team, owner));
        for (int holder = 0; owned.count > 0 && holder < team->takers; holder++) {
            Range piece = range_overlap(owned, bytes_shared(team, holder));
            TRY(piece.count > 0 ? plan_move(&plans[SCATTER], team, owner, holder, piece) : OK);
            for (int taker = 0; piece.count > 0 && taker < team->takers; taker++) {
                TRY(taker != owner ? plan_move(&plans[GATHER], team, holder, taker, piece) : OK);
            }
        }
    }
    return OK;
}

/* A stretch of the depth: where it lies in its owner's block, and where in the buffer. */
static View view_in_block(const Panels *panels, Which which, Range depth)
{
    const MatrixBlock *block = &panels->blocks->of[which];
    return matrix_block_view(block, which == MATRIX_A ? (Window){block->own.rows, depth}
                                                      : (Window){depth, block->own.columns});
}

static View view_in_buffer(const Panels *panels, Which which, Stage stage, Range depth)
{
    Team team = team_of(panels, which, stage);
    char *data = team.buffer + bytes_of(&team, depth).first;
    int64_t rows = panels->blocks->of[MATRIX_A].own.rows.count;
    return which == MATRIX_A
               ? (View){data, rows, depth.count, size_round_up(depth.count, DEPTH_UNIT)}
               : (View){data, depth.count, stage.width, matrix_stride(stage.width)};
}

static Status send_off(Panels *panels, Which which, Stage stage, Plan plans[LEGS])
{
    Runtime *runtime = panels->blocks->runtime;
    Team team = team_of(panels, which, stage);
    Range depth = depth_owned(&team, team.own);
    MatrixPack pack = {view_in_block(panels, which, depth),
                       which == MATRIX_A ? EVERY_COLUMN : stage.comb,
                       view_in_buffer(panels, which, stage, depth)};
    if (depth.count > 0) {
        TRY_COMPUTE(runtime->compute, "pack",
                    dense_kernels(runtime->device)
                        .matrix_pack[panels->blocks->precision](runtime->compute, &pack));
    }
    return plan_team(plans, &team);
}

static Status begin_legs(Panels *panels, Stage stage, bool has_a, Plan plans[LEGS])
{
    static const char *const NAMES[LEGS] = {"scatter panel", "gather panel"};
    const Tiling *tiling = &panels->blocks->tiling;
    Runtime *runtime = panels->blocks->runtime;
    TRY(travels(tiling, MATRIX_A) && !has_a ? send_off(panels, MATRIX_A, stage, plans) : OK);
    TRY(travels(tiling, MATRIX_B) ? send_off(panels, MATRIX_B, stage, plans) : OK);
    for (int leg = 0; leg < LEGS; leg++) {
        TRY(exchange_replace(runtime->comm, NAMES[leg], plans[leg].transfers, (int)plans[leg].count,
                             &panels->legs[leg]));
        TRY(exchange_begin(panels->legs[leg], runtime->compute));
    }
    return OK;
}

Status panels_begin(Panels *panels, int64_t step, bool follows)
{
    Plan plans[LEGS] = {0};
    bool has_a = follows && step % panels->cut.bands != 0;
    Status status = begin_legs(panels, panels_stage(panels, step), has_a, plans);
    free(plans[SCATTER].transfers);
    free(plans[GATHER].transfers);
    return status;
}

Status panels_end(Panels *panels)
{
    TRY(exchange_end(panels->legs[SCATTER], panels->blocks->runtime->compute));
    return exchange_end(panels->legs[GATHER], panels->blocks->runtime->compute);
}

View panels_a(const Panels *panels, Stage stage, int grid_column, Range *depth)
{
    Team team = team_of(panels, MATRIX_A, stage);
    Range owned = depth_owned(&team, grid_column);
    *depth = (Range){owned.first - stage.depth.first, owned.count};
    return travels(&panels->blocks->tiling, MATRIX_A)
               ? view_in_buffer(panels, MATRIX_A, stage, owned)
               : view_in_block(panels, MATRIX_A, owned);
}

View panels_b(const Panels *panels, Stage stage, Comb *comb)
{
    bool packed = travels(&panels->blocks->tiling, MATRIX_B);
    *comb = packed ? EVERY_COLUMN : stage.comb;
    return packed ? view_in_buffer(panels, MATRIX_B, stage, stage.depth)
                  : view_in_block(panels, MATRIX_B, stage.depth);
}
