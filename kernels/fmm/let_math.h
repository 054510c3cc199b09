/* The formulas that select, pack and link the locally essential tree; see let.h. */
#pragma once

#include "kernels/fmm/let.h"
#include "kernels/fmm/walk_math.h"

FORMULA int64_t exports_roots(const ExportsFind *job)
{
    return (int64_t)job->peers * job->fmm.trees.cells;
}

FORMULA int64_t exports_find_count(const ExportsFind *job)
{
    return job->generation == 0 ? exports_roots(job) : job->capacity - exports_roots(job);
}

FORMULA Export export_of_root(const ExportsFind *job, int64_t i)
{
    const FmmTree *fmm = &job->fmm;
    int32_t peer = (int32_t)(i / fmm->trees.cells);
    int32_t own = (int32_t)(i % fmm->trees.cells);
    bool is_wanted = job->marks || (peer != job->rank && job->cuts[peer + 1] > job->cuts[peer]);
    Export root = {fmm_root(fmm, fmm->first_cell + own), peer, -1, -1, is_wanted ? UINT64_MAX : 0};
    return root;
}

/* Of the runs of a peer's domain cells in `runs`, those with a cell that may open the source. */
FORMULA uint64_t runs_that_may_open(const ExportsFind *job, int peer, uint64_t runs,
                                    const NodeHeader *source)
{
    const FmmTree *fmm = &job->fmm;
    int32_t first = (int32_t)job->cuts[peer];
    int32_t end = (int32_t)job->cuts[peer + 1];
    int32_t length = (end - first + 63) / 64;
    uint64_t opening = 0;
    for (; source->mass > 0 && runs != 0; runs &= runs - 1) {
        uint64_t bit = runs & -runs;
        int32_t start = first + length * exponent_of((double)bit);
        bool opens = false;
        for (int32_t cell = start; cell < start + length && cell < end; cell++) {
            for (int kind = 0; kind < fmm->kinds; kind++) {
                int32_t root = kind * fmm->domain_cells + cell;
                opens |= targets_may_open(&job->criterion, &fmm->bboxes[root],
                                          fmm->tolerances[root], fmm->softening[kind], source);
            }
        }
        opening |= opens ? bit : 0;
    }
    return opening;
}

FORMULA void exports_find_at(const ExportsFind *job, int64_t i)
{
    int64_t *added = job->counts + 2 * job->peers;
    int64_t first = 0;
    int64_t end = exports_roots(job);
    for (int generation = 0; generation < job->generation; generation++) {
        first = end;
        end += added[generation];
    }
    if (first + i >= end || first + i >= job->capacity) {
        return;
    }
    Export *parent = &job->exports[first + i];
    if (job->generation == 0) {
        *parent = export_of_root(job, i);
    }
    int32_t peer = parent->peer;
    NodeHeader header = job->fmm.nodes[parent->node].header;
    uint64_t opening = job->marks ? (uint64_t)job->marks[parent->node]
                                  : runs_that_may_open(job, peer, parent->reaching, &header);
    if (opening == 0) {
        return;
    }

    int64_t *counts = job->counts + 2 * peer;
    parent->place = job->generation == 0 ? (int32_t)add_atomically(counts, 1) : parent->place;
    parent->below = (int32_t)add_atomically(&counts[header.is_leaf], header.count);
    int64_t next = header.is_leaf ? job->capacity
                                  : end + add_atomically(&added[job->generation], header.count);
    for (int c = 0; c < header.count && next + c < job->capacity; c++) {
        Export child = {header.below + c, peer, parent->below + c, -1, opening};
        job->exports[next + c] = child;
    }
}

FORMULA void exports_mark_at(const ExportsMark *job, int64_t i)
{
    Export item = job->list.exports[i];
    if (item.below >= 0 && job->list.places[item.peer].first_block < 0) {
        raise_atomically(&job->marks[item.node], 1);
    }
}

/* EXPORT_LANES values of `i` in a row share an export, so that they copy its sources together. */
FORMULA void exports_pack_at(const ExportsPack *job, int64_t i)
{
    const FmmTree *fmm = &job->list.fmm;
    int lane = (int)(i % EXPORT_LANES);
    Export item = job->list.exports[i / EXPORT_LANES];
    PartPlace part = job->list.places[item.peer];
    if (item.place < 0 || part.first_block < 0) {
        return;
    }
    Multipole *nodes = (Multipole *)job->packed + BLOCK_NODES * part.first_block;
    PointMass *sources = (PointMass *)(nodes + BLOCK_NODES * part_node_blocks(part.nodes));
    const NodeHeader *header = &fmm->nodes[item.node].header;
    for (int k = lane; header->is_leaf && item.below >= 0 && k < header->count; k += EXPORT_LANES) {
        sources[item.below + k] = fmm->sources[header->below + k];
    }
    if (lane == 0) {
        Multipole node = fmm->nodes[item.node];
        node.header.below = item.below;
        node.header.cell = item.node < fmm_roots(fmm) ? ~node.header.cell : node.header.cell;
        nodes[1 + item.place] = node;
    }
    if (lane == 0 && item.place == 0) {
        nodes[0].header.below = (int32_t)part.nodes;
    }
}

/* The first block of the part that holds a block. */
FORMULA int64_t graft_part_of(const LetGraft *job, int64_t block)
{
    int low = 0;
    for (int high = job->part_count; high - low > 1;) {
        int middle = (low + high) / 2;
        if (job->first_blocks[middle] <= block) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return job->first_blocks[low];
}

/* For each place in the blocks at which a node could lie. */
FORMULA void let_graft_at(const LetGraft *job, int64_t within)
{
    const FmmTree *fmm = &job->fmm;
    int64_t i = BLOCK_NODES * job->blocks.first + within;
    int64_t part = graft_part_of(job, i / BLOCK_NODES);
    int64_t first_node = BLOCK_NODES * part + 1;
    int32_t nodes = job->nodes[first_node - 1].header.below;
    NodeHeader *header = &job->nodes[i].header;
    if (i < first_node || i >= first_node + nodes || header->below < 0) {
        return;
    }
    int64_t first_source = BLOCK_SOURCES * (part + part_node_blocks(nodes));
    header->below += (int32_t)(header->is_leaf ? fmm->trees.count + first_source
                                               : trees_end(&fmm->trees) + first_node);
    if (header->cell < 0 && !fmm_owns(fmm, ~header->cell)) {
        fmm->nodes[fmm_root(fmm, ~header->cell)].header.below = header->below;
    }
}
