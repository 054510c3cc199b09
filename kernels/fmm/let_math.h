/* The formulas that send each rank the nodes that it may need; see kernels/fmm/fmm.h. */
#pragma once

#include "kernels/fmm/walk_math.h"

FORMULA int64_t exports_roots(const ExportsFind *job)
{
    return (int64_t)job->ranks * job->forest.trees.cells;
}

FORMULA int64_t exports_find_count(const ExportsFind *job)
{
    return job->generation == 0 ? exports_roots(job) : job->capacity - exports_roots(job);
}

FORMULA Export export_of_root(const ExportsFind *job, int64_t i)
{
    const Forest *forest = &job->forest;
    int32_t peer = (int32_t)(i / forest->trees.cells);
    int32_t own = (int32_t)(i % forest->trees.cells);
    bool is_wanted = peer != job->rank && job->cuts[peer + 1] > job->cuts[peer];
    Export root = {is_wanted ? forest_root(forest, forest->first_cell + own) : -1, peer, own, -1};
    return root;
}

FORMULA bool peer_may_open(const ExportsFind *job, int peer, const Branch *source)
{
    const Forest *forest = &job->forest;
    for (int kind = 0; source->mass > 0 && kind < forest->kinds; kind++) {
        for (int64_t tile = job->cuts[peer]; tile < job->cuts[peer + 1]; tile++) {
            if (root_may_open(forest, &job->criterion, kind * forest->tiles + (int32_t)tile,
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
    Branch branch = job->forest.nodes[parent->node].branch;
    if (!peer_may_open(job, peer, &branch)) {
        return;
    }

    int32_t place = (int32_t)add_atomically(&job->counts[2 * peer + branch.is_leaf], branch.count);
    parent->below = branch.is_leaf ? place : (int32_t)job->forest.trees.cells + place;
    int64_t next = branch.is_leaf ? job->capacity
                                  : end + add_atomically(&added[job->generation], branch.count);
    for (int c = 0; c < branch.count && next + c < job->capacity; c++) {
        Export child = {branch.below + c, peer, parent->below + c, -1};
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
    Multipole node = job->forest.nodes[item.node];
    for (int k = 0; node.branch.is_leaf && item.below >= 0 && k < node.branch.count; k++) {
        job->sources[offsets[1] + item.below + k] = job->forest.sources[node.branch.below + k];
    }
    node.branch.below = item.below;
    job->nodes[offsets[0] + item.place] = node;
}

FORMULA void guests_graft_at(const GuestsGraft *job, int64_t i)
{
    const Forest *forest = &job->forest;
    Branch *branch = &job->nodes[i].branch;
    if (branch->below >= 0) {
        branch->below += branch->is_leaf ? forest->trees.count + job->first_source
                                         : trees_end(&forest->trees) + job->first_node;
    }
    if (i < job->roots) {
        forest->nodes[forest_root(forest, branch->cell)].branch.below = branch->below;
    }
}
