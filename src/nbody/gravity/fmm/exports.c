#include "nbody/gravity/fmm/exports.h"

#include "kernels/fmm/table.h"

void exports_take(Memory *memory, int peers, Exports *exports)
{
    exports->peers = peers;
    counters_take(memory, exports_count_size(peers), &exports->counts);
    MEMORY_TAKE_IN(memory, IN_HOST, exports->places, peers);
    MEMORY_TAKE(memory, exports->places_on_device, peers);
}

void exports_reserve(Memory *memory, double count, Exports *exports)
{
    memory_reserve(memory, count, sizeof(Export), &exports->list);
}

static Runtime *runtime_of(const Exports *exports)
{
    return exports->local->sorted->runtime;
}

static int64_t capacity_of(const Exports *exports)
{
    return exports->list.bytes / (int64_t)sizeof(Export);
}

static int64_t listed_roots(const Exports *exports)
{
    return exports->peers * exports->local->fmm.trees.cells;
}

static Status select_with_room(Exports *exports, Stream *stream, int64_t room)
{
    Runtime *runtime = runtime_of(exports);
    const LocalTree *local = exports->local;
    exports_reserve(local->sorted->memory, (double)room, exports);
    TRY(memory_check(local->sorted->memory));
    ExportsFind find = {.fmm = local->fmm,
                        .criterion = local->criterion,
                        .rank = runtime->world->rank,
                        .peers = exports->peers,
                        .cuts = exports->cuts,
                        .marks = exports->marks,
                        .capacity = capacity_of(exports),
                        .exports = exports->list.data,
                        .counts = exports->counts.on_device};
    TRY(comm_begin_exports(runtime_of(exports)->comm, stream));
    for (find.generation = 0; find.generation < local->fmm.trees.levels; find.generation++) {
        TRY(fmm_kernels(runtime->device).exports_find(stream, &find));
    }
    return span_end(stream);
}

Status exports_select(Exports *exports, Stream *stream)
{
    return select_with_room(exports, stream,
                            listed_roots(exports) + trees_end(&exports->local->fmm.trees));
}

Status exports_count(Exports *exports, Stream *stream)
{
    const int64_t *counts = exports->counts.own;
    for (;;) {
        TRY(counters_fetch(&exports->counts, stream, exports_count_size(exports->peers)));
        exports->count = listed_roots(exports);
        for (int generation = 0; generation < exports->local->fmm.trees.levels; generation++) {
            exports->count += counts[2 * exports->peers + generation];
        }
        if (exports->count <= capacity_of(exports)) {
            break;
        }
        TRY(select_with_room(exports, stream, 2 * exports->count));
    }
    for (int peer = 0; peer < exports->peers; peer++) {
        exports->places[peer] = (PartPlace){0, counts[2 * peer]};
    }
    return OK;
}

int64_t exports_blocks(const Exports *exports, int peer)
{
    return part_blocks(exports->counts.own[2 * peer], exports->counts.own[2 * peer + 1]);
}

static Status upload_places(const Exports *exports, Stream *stream, ExportList *list)
{
    *list = (ExportList){exports->local->fmm, exports->count, exports->list.data, exports->peers,
                         exports->places_on_device};
    return stream_copy(stream, exports->places_on_device, exports->places,
                       BYTES_OF(PartPlace, exports->peers));
}

Status exports_mark(const Exports *exports, Stream *stream, int64_t *marks)
{
    ExportsMark mark = {.marks = marks};
    TRY(upload_places(exports, stream, &mark.list));
    TRY(stream_zero(stream, marks, BYTES_OF(int64_t, trees_end(&mark.list.fmm.trees))));
    TRY(comm_begin_exports(runtime_of(exports)->comm, stream));
    TRY(fmm_kernels(runtime_of(exports)->device).exports_mark(stream, &mark));
    return span_end(stream);
}

Status exports_pack(const Exports *exports, Stream *stream, Range blocks, void *packed)
{
    if (blocks.count == 0) {
        return OK;
    }
    ExportsPack pack = {.blocks = blocks, .packed = packed};
    TRY(upload_places(exports, stream, &pack.list));
    TRY(comm_begin_exports(runtime_of(exports)->comm, stream));
    TRY(fmm_kernels(runtime_of(exports)->device).exports_pack(stream, &pack));
    return span_end(stream);
}
