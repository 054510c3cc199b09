#include "io/row_bands.h"

#include "comm/all_to_all.h"
#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

enum { BAND_BYTES = 8 << 20, LONG_RUN_BYTES = 1 << 20 };

/* The ranks that share this one's rows. */
typedef struct {
    World *world;
    const Rectangle *block;
    Window *windows; /* of all ranks */
    int size;        /* 0 if this rank needs no team */
    int member;      /* this rank's place in it */
    int64_t row_bytes;
    int64_t band_rows;

    Memory memory;
    AllToAll plan;
    char *packed; /* what a round sends, and then its band */
    char *received;
} Team;

static bool is_in_team(const Team *team, int rank)
{
    Window own = team->block->window;
    Window other = team->windows[rank];
    return other.rows.first == own.rows.first && other.rows.count == own.rows.count &&
           other.columns.count > 0;
}

/* All members come to the same answer. */
static void find_members(Team *team)
{
    const Rectangle *block = team->block;
    int64_t columns = 0;
    for (int rank = 0; rank < team->world->size; rank++) {
        if (is_in_team(team, rank)) {
            team->member = rank == team->world->rank ? team->size : team->member;
            team->size++;
            columns += team->windows[rank].columns.count;
        }
    }
    bool gains = team->size > 1 && team->row_bytes > 0 && block->window.rows.count > 1 &&
                 columns == block->columns &&
                 team->row_bytes <= size_min(BAND_BYTES, (int64_t)team->size * LONG_RUN_BYTES);
    team->size = gains && is_in_team(team, team->world->rank) ? team->size : 0;
}

static Status form_team(Team *team)
{
    const Rectangle *block = team->block;
    find_members(team);
    if (team->size == 0) {
        return OK;
    }
    int64_t row_bytes = team->row_bytes;
    team->band_rows =
        size_min(BAND_BYTES / row_bytes, size_divide_up(block->window.rows.count, team->size));
    Memory *memory = &team->memory;
    MEMORY_TAKE_IN(memory, IN_HOST, team->plan.sends.peers, team->size);
    MEMORY_TAKE_IN(memory, IN_HOST, team->plan.receives.peers, team->size);
    int64_t sent_row_bytes = team->size * block->window.columns.count * block->item_bytes;
    MEMORY_TAKE_IN(memory, IN_HOST, team->packed,
                   team->band_rows * size_max(sent_row_bytes, row_bytes));
    MEMORY_TAKE_IN(memory, IN_HOST, team->received, team->band_rows * row_bytes);
    return memory_check(memory);
}

static Range band_of(const Team *team, int member, int64_t round)
{
    Range share = range_part(team->block->window.rows, team->size, member);
    return range_overlap(share, (Range){share.first + round * team->band_rows, team->band_rows});
}

/* Returns the place of its first item. */
static int64_t add_peer(PeerList *list, int rank, int64_t items)
{
    list->peers[list->count++] = (Peer){rank, {list->items, items}};
    list->items += items;
    return list->items - items;
}

static void plan_and_pack(Team *team, int64_t round)
{
    const Rectangle *block = team->block;
    AllToAll *plan = &team->plan;
    int64_t width = block->window.columns.count;
    int64_t own_rows = band_of(team, team->member, round).count;
    *plan = (AllToAll){.sends.peers = plan->sends.peers, .receives.peers = plan->receives.peers};
    for (int rank = 0; rank < team->world->size; rank++) {
        if (!is_in_team(team, rank)) {
            continue;
        }
        Range rows = band_of(team, plan->sends.count, round);
        int64_t first = add_peer(&plan->sends, rank, rows.count * width);
        add_peer(&plan->receives, rank, own_rows * team->windows[rank].columns.count);
        for (int64_t i = 0; i < rows.count; i++) {
            int64_t from = (rows.first + i - block->window.rows.first) * block->stride;
            memcpy(team->packed + (first + i * width) * block->item_bytes,
                   (const char *)block->data + from * block->item_bytes,
                   (size_t)(width * block->item_bytes));
        }
    }
}

static Rectangle unpack(const Team *team, int64_t round)
{
    const Rectangle *block = team->block;
    const PeerList *senders = &team->plan.receives;
    Range rows = band_of(team, team->member, round);
    for (const Peer *peer = senders->peers; peer < senders->peers + senders->count; peer++) {
        Range columns = team->windows[peer->rank].columns;
        for (int64_t i = 0; i < rows.count; i++) {
            memcpy(team->packed + (i * block->columns + columns.first) * block->item_bytes,
                   team->received + (peer->items.first + i * columns.count) * block->item_bytes,
                   (size_t)(columns.count * block->item_bytes));
        }
    }
    return (Rectangle){block->columns,
                       block->item_bytes,
                       {rows, {0, block->columns}},
                       block->columns,
                       team->packed};
}

/* A member whose visit has failed goes on swapping, or the others would wait for it. */
static Status visit_in_team(Team *team, BandVisit *visit, void *context)
{
    Status visited = OK;
    for (int64_t round = 0; band_of(team, 0, round).count > 0; round++) {
        plan_and_pack(team, round);
        Status swapped =
            all_to_all_on_hosts(team->world, (AllToAllArray){&team->plan, team->block->item_bytes,
                                                             team->packed, team->received});
        if (swapped) {
            memory_abandon(&team->memory);
            return status_first(visited, swapped);
        }
        Rectangle band = unpack(team, round);
        visited = visited || band.window.rows.count == 0 ? visited : visit(context, &band);
    }
    return visited;
}

Status row_bands_visit(World *world, const Rectangle *block, BandVisit *visit, void *context)
{
    Team team = {.world = world, .block = block, .row_bytes = block->columns * block->item_bytes};
    TRY(world_all_gather(world, &block->window, sizeof block->window, &team.windows));
    Status status = world_agree(world, form_team(&team));
    if (!status) {
        status = team.size > 0 ? visit_in_team(&team, visit, context) : visit(context, block);
    }
    memory_release(&team.memory);
    free(team.windows);
    return status;
}
