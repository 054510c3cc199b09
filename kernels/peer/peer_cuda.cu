/* The peer protocol between GPUs.
 *
 * A warp serves one stripe of each message, and needs no other warp. Its lane p keeps the channel
 * with rank p and waits on it, and all lanes copy each piece. The stripes of different peers are
 * turned against each other, so that short messages get a warp each. Latency bounds the speed of
 * those, and the multiprocessors' bandwidth that of long ones.
 *
 * Counts are released and acquired with the scope of the system, as another GPU requires. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/peer/table.h"
}

#include <cuda/atomic>

namespace
{

/* Small blocks soon find room beside other kernels. Large ones keep those off fewer
 * multiprocessors, which is better for messages of several rounds. */
constexpr int BLOCK_WARPS = 16;
constexpr int SMALL_BLOCK_WARPS = 4;
constexpr int64_t ROUND_BYTES = 4 << 20;
constexpr int MOST_BLOCKS = 16;

static_assert(PEER_RANKS <= WARP, "a lane for each peer");

template <typename Value>
using SystemAtomic = cuda::atomic_ref<Value, cuda::thread_scope_system>;

struct Launch {
    PeerJob job;
    int warps;
    int turn[PEER_RANKS]; /* the warp of each peer's first stripe */
};

/* Returns whether the count has reached `least`. The host's memory is far, so only a long wait
 * touches it. */
__device__ __forceinline__ bool await(const PeerJob &job, int peer, uint64_t &count, uint64_t least)
{
    constexpr unsigned LOOKS = 4096;
    constexpr auto RELAXED = cuda::memory_order_relaxed;
    SystemAtomic<uint64_t> reached(count);
    SystemAtomic<const char *> stalled(job.control->stalled);
    uint64_t since = 0;
    int64_t first_beat = 0;
    for (unsigned look = 1; reached.load(RELAXED) < least; look++) {
        if (look % LOOKS == 0) {
            int64_t beats = SystemAtomic<int64_t>(job.control->beats).load(RELAXED);
            first_beat = since == 0 ? beats : first_beat;
            since = since == 0 ? nanoseconds_now() : since;
            stalled.store(job.name, RELAXED);
            if (PEER_BEAT_SECONDS * static_cast<double>(beats - first_beat) > job.patience ||
                1e-9 * static_cast<double>(nanoseconds_now() - since) > job.longest ||
                SystemAtomic<int64_t>(job.control->is_cancelled).load(RELAXED)) {
                SystemAtomic<int64_t>(job.control->lost_peer).store(peer + 1, RELAXED);
                peer_state(&job)->has_given_up = true;
                return false;
            }
        }
    }
    if (since > 0) {
        stalled.store(nullptr, RELAXED);
    }
    return reached.load(cuda::memory_order_acquire) >= least;
}

/* Loads bypass the multiprocessor's cache, where other kernels have better use for the room. */
template <typename Word>
__device__ __forceinline__ int copy_words(char *target, const char *source, int bytes, int lane)
{
    constexpr int BATCH = 8;
    auto *to = reinterpret_cast<Word *>(target);
    const auto *from = reinterpret_cast<const Word *>(source);
    int count = bytes / static_cast<int>(sizeof(Word));
    for (int first = lane; first < count; first += BATCH * WARP) {
        Word words[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            words[k] = first + k * WARP < count ? __ldcg(&from[first + k * WARP]) : Word{};
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (first + k * WARP < count) {
                __stcg(&to[first + k * WARP], words[k]);
            }
        }
    }
    return count * static_cast<int>(sizeof(Word));
}

template <typename Pointer>
__device__ __forceinline__ Pointer pointer_of_lane(Pointer own, int lane)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): lanes can only swap numbers
    return reinterpret_cast<Pointer>(
        __shfl_sync(ALL_LANES, reinterpret_cast<uintptr_t>(own), lane));
}

/* Each lane names a piece. Each rank starts with the next one's, so that they spread over the
 * links. */
__device__ __forceinline__ void copy_pieces(char *target, const char *source, int bytes, int rank)
{
    int lane = static_cast<int>(threadIdx.x) % WARP;
    unsigned with_piece = __ballot_sync(ALL_LANES, bytes > 0);
    for (unsigned left = __funnelshift_r(with_piece, with_piece, rank); left; left &= left - 1) {
        int peer = (__ffs(static_cast<int>(left)) - 1 + rank) % WARP;
        char *to = pointer_of_lane(target, peer);
        const char *from = pointer_of_lane(source, peer);
        int length = __shfl_sync(ALL_LANES, bytes, peer);
        uintptr_t offsets = reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from);
        int done = offsets % 16 == 0  ? copy_words<uint4>(to, from, length, lane)
                   : offsets % 8 == 0 ? copy_words<uint2>(to, from, length, lane)
                   : offsets % 4 == 0 ? copy_words<unsigned>(to, from, length, lane)
                                      : 0;
        for (int at = done + lane; at < length; at += WARP) {
            to[at] = __ldcg(&from[at]);
        }
    }
}

/* All pieces are the same values, and each peer's slot holds its own. */
__device__ __forceinline__ void merge_pieces(const PeerJob &job, PeerMessage piece, int stripe,
                                             uint64_t number)
{
    int any = job.rank == 0 ? 1 : 0;
    auto *values = reinterpret_cast<int64_t *>(pointer_of_lane(piece.data, any));
    int count = static_cast<int>(__shfl_sync(ALL_LANES, piece.bytes, any) / sizeof(int64_t));
    int lane = static_cast<int>(threadIdx.x) % WARP;
    const auto *slot = reinterpret_cast<const long long *>(
        peer_slot(&job, job.rank, min(lane, job.layout.ranks - 1), stripe, number));
    for (int first = 0; first < count; first += WARP) {
        int i = min(first + lane, count - 1);
        int64_t value = values[i];
#pragma unroll 8
        for (int peer = 0; peer < job.layout.ranks; peer++) {
            int64_t theirs = __ldcg(&pointer_of_lane(slot, peer)[i]);
            value = peer == job.rank ? value : peer_merged(job.merge, value, theirs);
        }
        __syncwarp();
        if (first + lane < count) {
            values[i] = value;
        }
    }
}

/* Raises a peer's count after all that the warp has read and written. */
__device__ __forceinline__ void signal(bool has_piece, uint64_t &count, uint64_t value)
{
    __syncwarp();
    if (has_piece) {
        SystemAtomic<uint64_t>(count).store(value, cuda::memory_order_release);
    }
}

__device__ __forceinline__ void run_rounds(const Launch &launch, int warp, int lane)
{
    const PeerJob &job = launch.job;
    int peer = min(lane, job.layout.ranks - 1);
    int stripe = (warp + launch.warps - launch.turn[peer]) % launch.warps;
    PeerChannel &own = *peer_channel(&job, job.rank, peer, stripe);
    PeerChannel &theirs = *peer_channel(&job, peer, job.rank, stripe);
    PeerMessage send = peer_shortened(&job, job.send[lane]);
    PeerMessage receive = peer_shortened(&job, job.receive[lane]);
    uint64_t sent = own.sent;
    uint64_t received = own.received;
    for (int64_t round = 0;; round++) {
        PeerMessage out = peer_piece(send, peer_cut(&job, send.bytes), stripe, round);
        PeerMessage in = peer_piece(receive, peer_cut(&job, receive.bytes), stripe, round);
        bool sends = out.bytes > 0;
        bool receives = in.bytes > 0;
        if (!__any_sync(ALL_LANES, sends || receives) ||
            __any_sync(ALL_LANES, sends && sent >= PEER_SLOTS &&
                                      !await(job, peer, own.taken, sent + 1 - PEER_SLOTS))) {
            return;
        }
        __syncwarp();
        copy_pieces(peer_slot(&job, peer, job.rank, stripe, sent), out.data,
                    static_cast<int>(out.bytes), job.rank);
        signal(sends, theirs.arrived, sent + 1);
        if (sends) {
            own.sent = ++sent;
        }

        if (__any_sync(ALL_LANES, receives && !await(job, peer, own.arrived, received + 1))) {
            return;
        }
        __syncwarp();
        if (job.merge == PEER_COPY) {
            copy_pieces(in.data, peer_slot(&job, job.rank, peer, stripe, received),
                        static_cast<int>(in.bytes), job.rank);
        } else {
            merge_pieces(job, in, stripe, received);
        }
        signal(receives, theirs.taken, received + 1);
        if (receives) {
            own.received = ++received;
        }
    }
}

/* For one lane of each warp. The last to finish tells the host. */
__device__ __forceinline__ void add_time(const Launch &launch, uint64_t nanoseconds)
{
    PeerState *watch = peer_state(&launch.job);
    atomicMax(&watch->longest, nanoseconds);
    __threadfence();
    if (atomicInc(&watch->finished, launch.warps - 1) == static_cast<unsigned>(launch.warps - 1)) {
        __threadfence();
        watch->total += atomicExch(&watch->longest, 0);
        SystemAtomic<int64_t>(launch.job.control->nanoseconds)
            .store(static_cast<int64_t>(watch->total), cuda::memory_order_relaxed);
    }
}

__global__ __launch_bounds__(BLOCK_WARPS *WARP,
                             2) void peer_kernel(const __grid_constant__ Launch launch)
{
    int warp = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / WARP);
    int lane = static_cast<int>(threadIdx.x) % WARP;
    if (warp < launch.warps && !__any_sync(ALL_LANES, peer_state(&launch.job)->has_given_up)) {
        uint64_t started = nanoseconds_now();
        run_rounds(launch, warp, lane);
        if (launch.job.is_timed && lane == 0) {
            add_time(launch, nanoseconds_now() - started);
        }
    }
}

/* A reduction's pieces for all peers must be in one warp, which reads them before it changes them.
 */
Status run(Stream *stream, const PeerJob *job)
{
    Launch arguments = {*job, 0, {}};
    int wanted = 0;
    int block_warps = SMALL_BLOCK_WARPS;
    for (int peer = 0; peer < job->layout.ranks; peer++) {
        int first = job->merge == PEER_COPY ? wanted : 0;
        int64_t bytes = size_max(job->send[peer].bytes, job->receive[peer].bytes);
        block_warps = bytes >= ROUND_BYTES && !job->is_in_line ? BLOCK_WARPS : block_warps;
        arguments.turn[peer] = first % job->stripes;
        wanted = max(wanted, first + peer_cut(job, bytes).stripes);
    }
    arguments.warps = min(wanted, job->stripes);
    auto blocks = static_cast<unsigned>(size_divide_up(arguments.warps, block_warps));
    return launch(stream, "peer exchange", peer_kernel, blocks,
                  static_cast<unsigned>(min(arguments.warps, block_warps)) * WARP, arguments);
}

} // namespace

PeerKernels cuda_peer_kernels(const Device *device)
{
    int blocks = 1;
    while (blocks < MOST_BLOCKS && 4 * blocks <= device->multiprocessors) {
        blocks *= 2;
    }
    return {blocks * BLOCK_WARPS, ROUND_BYTES, run};
}
