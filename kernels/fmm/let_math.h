/* The formulas that select, pack and link the locally essential tree; see fmm.h. */
#pragma once

#include "kernels/fmm/walk_math.h"

FORMULA int64_t exports_roots(const ExportsFind *job)
{
    return (int64_t)job->ranks * job->fmm.trees.cells;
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
    bool is_wanted = peer != job->rank && job->cuts[peer + 1] > job->cuts[peer];
    Export root = {is_wanted ? fmm_root(fmm, fmm->first_cell + own) : -1, peer, own, -1,
                   UINT64_MAX};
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
                opens |=
                    root_may_open(fmm, &job->criterion, kind * fmm->domain_cells + cell, source);
            }
        }
        opening |= opens ? bit : 0;
    }
    return opening;
}

FORMULA void exports_find_at(const ExportsFind *job, int64_t i)
{
    int64_t *added = job->counts + 2 * job->ranks;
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
    if (parent->node < 0) {
        return;
    }
    int32_t peer = parent->peer;
    NodeHeader header = job->fmm.nodes[parent->node].header;
    uint64_t opening = runs_that_may_open(job, peer, parent->reaching, &header);
    if (opening == 0) {
        return;
    }

    int32_t place = (int32_t)add_atomically(&job->counts[2 * peer + header.is_leaf], header.count);
    parent->below = header.is_leaf ? place : (int32_t)job->fmm.trees.cells + place;
    int64_t next = header.is_leaf ? job->capacity
                                  : end + add_atomically(&added[job->generation], header.count);
    for (int c = 0; c < header.count && next + c < job->capacity; c++) {
        Export child = {header.below + c, peer, parent->below + c, -1, opening};
        job->exports[next + c] = child;
    }
}

/* EXPORT_LANES values of `i` in a row share an export, so that they copy its sources together. */
FORMULA void exports_pack_at(const ExportsPack *job, int64_t i)
{
    int lane = (int)(i % EXPORT_LANES);
    Export item = job->exports[i / EXPORT_LANES];
    if (item.node < 0) {
        return;
    }
    const int64_t *offsets = job->offsets + 2 * item.peer;
    const NodeHeader *header = &job->fmm.nodes[item.node].header;
    int sources = header->is_leaf && item.below >= 0 ? header->count : 0;
    for (int k = lane; k < sources; k += EXPORT_LANES) {
        job->sources[offsets[1] + item.below + k] = job->fmm.sources[header->below + k];
    }
    if (lane == 0) {
        Multipole node = job->fmm.nodes[item.node];
        node.header.below = item.below;
        job->nodes[offsets[0] + item.place] = node;
    }
}

FORMULA void let_graft_at(const LetGraft *job, int64_t i)
{
    const FmmTree *fmm = &job->fmm;
    int low = 0;
    for (int high = job->part_count; high - low > 1;) {
        int middle = (low + high) / 2;
        if (job->parts[middle].first_node <= i) {
            low = middle;
        } else {
            high = middle;
        }
    }
    LetPart part = job->parts[low];
    NodeHeader *header = &job->nodes[i].header;
    if (header->below >= 0) {
        header->below += header->is_leaf ? fmm->trees.count + part.first_source
                                         : trees_end(&fmm->trees) + part.first_node;
    }
    if (i - part.first_node < part.roots) {
        fmm->nodes[fmm_root(fmm, header->cell)].header.below = header->below;
    }
}
