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
    Export root = {is_wanted ? fmm_root(fmm, fmm->first_cell + own) : -1, peer, own, -1};
    return root;
}

FORMULA bool peer_may_open(const ExportsFind *job, int peer, const NodeHeader *source)
{
    const FmmTree *fmm = &job->fmm;
    for (int kind = 0; source->mass > 0 && kind < fmm->kinds; kind++) {
        for (int64_t domain_cell = job->cuts[peer]; domain_cell < job->cuts[peer + 1];
             domain_cell++) {
            if (root_may_open(fmm, &job->criterion, kind * fmm->domain_cells + (int32_t)domain_cell,
                              source)) {
                return true;
            }
        }
    }
    return false;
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
    if (!peer_may_open(job, peer, &header)) {
        return;
    }

    int32_t place = (int32_t)add_atomically(&job->counts[2 * peer + header.is_leaf], header.count);
    parent->below = header.is_leaf ? place : (int32_t)job->fmm.trees.cells + place;
    int64_t next = header.is_leaf ? job->capacity
                                  : end + add_atomically(&added[job->generation], header.count);
    for (int c = 0; c < header.count && next + c < job->capacity; c++) {
        Export child = {header.below + c, peer, parent->below + c, -1};
        job->exports[next + c] = child;
    }
}

FORMULA void exports_pack_at(const ExportsPack *job, int64_t i)
{
    Export item = job->exports[i];
    if (item.node < 0) {
        return;
    }
    const int64_t *offsets = job->offsets + 2 * item.peer;
    Multipole node = job->fmm.nodes[item.node];
    for (int k = 0; node.header.is_leaf && item.below >= 0 && k < node.header.count; k++) {
        job->sources[offsets[1] + item.below + k] = job->fmm.sources[node.header.below + k];
    }
    node.header.below = item.below;
    job->nodes[offsets[0] + item.place] = node;
}

FORMULA void let_graft_at(const LetGraft *job, int64_t i)
{
    const FmmTree *fmm = &job->fmm;
    NodeHeader *header = &job->nodes[i].header;
    if (header->below >= 0) {
        header->below += header->is_leaf ? fmm->trees.count + job->first_source
                                         : trees_end(&fmm->trees) + job->first_node;
    }
    if (i < job->roots) {
        fmm->nodes[fmm_root(fmm, header->cell)].header.below = header->below;
    }
}
