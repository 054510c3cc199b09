#include "cli/doctor/findings.h"

#include <stdlib.h>
#include <string.h>

/* Shares of the speed of the peers, below which a GPU or a link stands out. Healthy GPUs differ by
 * a few percent, and healthy links by up to half. */
static const double SLOW_GPU = 0.75;
static const double SLOW_LINK = 1.0 / 3;

/* More than the context that each rank puts on a GPU. */
static const double CONTEXT_BYTES = 1 << 30;

/* The share of a rank's cores that other programs may take without a word. */
static const double BUSY_HOST = 0.25;

/* A few corrected errors are normal, and harmless. */
enum { MANY_CORRECTED_ERRORS = 100 };

enum { NAMED_LIMIT = 4 };

static void add(json_t *findings, const char *id, const char *level, const char *finding,
                const char *remedy)
{
    json_array_append_new(findings, json_pack("{ss ss so so}", "id", id, "level", level, "finding",
                                              json_text(finding), "remedy", json_text(remedy)));
}

void findings_of_disk(json_t *findings)
{
    add(findings, "hdf5", "fault", "The ranks cannot write an HDF5 file together.",
        "Choose a --dir with room that every node can write to. If it has both, try "
        "HDF5_USE_FILE_LOCKING=FALSE, and check that HDF5 was built with this MPI.");
}

void findings_of_transport(json_t *findings, TransportKind kind, bool is_usual)
{
    char finding[128];
    snprintf(finding, sizeof finding, "The %s transport does not carry data. %s",
             TRANSPORT_NAMES[kind],
             is_usual ? "A run would use it." : "A run takes another, unless told to.");
    add(findings, "transport", is_usual ? "fault" : "advice", finding, comm_remedy(kind));
}

void findings_of_network(json_t *findings, double nccl_rate, double mpi_rate)
{
    if (!(nccl_rate > 0 && comm_is_outrun(nccl_rate, mpi_rate))) {
        return;
    }
    char finding[256];
    snprintf(finding, sizeof finding,
             "Between nodes NCCL carries %.2g GB/s and MPI %.2g GB/s, so NCCL probably has only "
             "TCP. A run takes MPI, unless told otherwise.",
             1e-9 * nccl_rate, 1e-9 * mpi_rate);
    add(findings, "slow-nccl", "advice", finding,
        "Load NCCL's plugin for this network, which for Slingshot and EFA is aws-ofi-nccl. "
        "NCCL_DEBUG=INFO shows which network it uses.");
}

int findings_count_faults(const json_t *findings)
{
    int faults = 0;
    for (size_t f = 0; f < json_array_size(findings); f++) {
        const json_t *level = json_object_get(json_array_get(findings, f), "level");
        faults += strcmp(json_string_value(level), "fault") == 0;
    }
    return faults;
}

void findings_of_launcher(json_t *findings, const World *world, const Software *software)
{
    if (!world_is_scattered(world)) {
        return;
    }
    char finding[512];
    snprintf(finding, sizeof finding,
             "%s started %d processes, but each runs alone: slabwise was built with %s, which does "
             "not understand that launcher.",
             world->launcher.name, world->launcher.size, software->mpi);
    add(findings, "foreign-launcher", "fault", finding,
        world->launcher.kind == LAUNCHER_SRUN
            ? "Give srun --mpi=pmix or --mpi=pmi2 (srun --mpi=list shows which there "
              "are), or use this MPI's mpirun."
            : "Use the mpirun that lies beside the mpicc of the build, or build again "
              "with the MPI that is loaded now.");
}

/* The first few of the ranks or links that a finding is about. */
typedef struct {
    char text[1024];
    int count;
} Names;

static void names_add(Names *names, const char *name)
{
    size_t used = strlen(names->text);
    if (names->count++ < NAMED_LIMIT) {
        snprintf(names->text + used, sizeof names->text - used, "%s%s", used ? "; " : "", name);
    }
}

static void advise(json_t *findings, const char *id, const char *what, const Names *names,
                   const char *remedy)
{
    char finding[sizeof names->text + 512];
    snprintf(finding, sizeof finding,
             names->count > NAMED_LIMIT ? "%s: %s; and %d more." : "%s: %s.", what, names->text,
             names->count - NAMED_LIMIT);
    if (names->count > 0) {
        add(findings, id, "advice", finding, remedy);
    }
}

static bool shares_beside_idle(const RankFacts *rank)
{
    return rank->placement.gpu_sharers > 1 && rank->placement.idle_gpus > 0;
}

static bool shares_gpu(const RankFacts *rank)
{
    return rank->placement.gpu_sharers > 1 && rank->placement.idle_gpus == 0 &&
           !rank->gpu.under_mps;
}

static bool is_under_mps(const RankFacts *rank)
{
    return rank->gpu.under_mps;
}

static bool leaves_gpu_idle(const RankFacts *rank)
{
    return rank->placement.gpu_sharers == 1 && rank->placement.idle_gpus > 0 &&
           rank->place.node_rank == 0;
}

static bool is_squeezed(const RankFacts *rank)
{
    int threads = CPU_COUNT(&rank->cores);
    return rank->physical_cores == 1 && rank->node_cores > threads &&
           (rank->placement.crowded || rank->node_cores >= 2 * threads * rank->node_ranks);
}

static bool is_crowded(const RankFacts *rank)
{
    return rank->placement.crowded && !is_squeezed(rank);
}

static bool is_far_from_gpu(const RankFacts *rank)
{
    return CPU_COUNT(&rank->gpu.near) > 0 && !core_sets_meet(&rank->gpu.near, &rank->cores);
}

static bool has_hidden_peers(const RankFacts *rank)
{
    return rank->hidden != 0;
}

static bool has_busy_gpu(const RankFacts *rank)
{
    return rank->placement.kind == DEVICE_GPU &&
           rank->health.used_bytes >
               rank->placement.gpu_sharers * CONTEXT_BYTES + rank->health.total_bytes / 10;
}

static bool has_busy_host(const RankFacts *rank)
{
    return rank->load > BUSY_HOST;
}

static bool has_lost_data(const RankFacts *rank)
{
    return rank->health.uncorrected_errors > 0;
}

static bool has_worn_memory(const RankFacts *rank)
{
    return rank->health.corrected_errors >= MANY_CORRECTED_ERRORS;
}

static bool is_hot(const RankFacts *rank)
{
    return rank->health.throttle == THROTTLE_HEAT;
}

static bool is_braked(const RankFacts *rank)
{
    return rank->health.throttle == THROTTLE_HARDWARE;
}

static bool drives_display(const RankFacts *rank)
{
    return rank->health.drives_display;
}

static bool has_slow_double(const RankFacts *rank)
{
    return rank->slow_double;
}

static const struct {
    const char *id;
    bool (*holds)(const RankFacts *rank);
    const char *what;
    const char *remedy;
} SYMPTOMS[] = {
    {"shared-gpu-beside-idle", shares_beside_idle, "Ranks share a GPU while another idles",
     "Let every rank see all of its node's GPUs, and leave out --gpu-ids. In Slurm, ask for "
     "--gpus-per-node, and for no --gpu-bind."},
    {"shared-gpu", shares_gpu, "Ranks take turns on a GPU",
     "Start one rank for each GPU. If the node has more GPUs than the ranks see, look at "
     "CUDA_VISIBLE_DEVICES, or in Slurm at --gpus-per-node."},
    {"mps", is_under_mps, "Ranks run under MPS, and may have only a part of their GPU",
     "If that is meant, stop runs with SIGUSR1 or the stop file: killing one client of MPS can "
     "break the others. If not, look at CUDA_MPS_PIPE_DIRECTORY and "
     "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE."},
    {"idle-gpu", leaves_gpu_idle, "A GPU has no rank, on the node of",
     "Start one rank for each GPU, unless you are keeping it free."},
    {"one-core", is_squeezed,
     "Ranks are squeezed onto one core, which slows CPU kernels, set-up and writing",
     "Give mpirun --bind-to none or --map-by slot:PE=N, or srun --cpus-per-task=N."},
    {"shared-cores", is_crowded, "Ranks take turns on the cores",
     "Start fewer ranks or --threads, or ask for more cores."},
    {"far-gpu", is_far_from_gpu, "Ranks are bound to another socket than their GPU's",
     "Spread the ranks over the sockets (mpirun --map-by socket), or leave them unbound."},
    {"hidden-peers", has_hidden_peers,
     "Ranks cannot see their neighbours' GPUs, which may prevent direct transfers",
     "Let every rank see all of its node's GPUs. In Slurm, ask for --gpus-per-node in place of "
     "--gpus-per-task."},
    {"busy-gpu", has_busy_gpu, "Another program holds memory on a GPU",
     "Find it with nvidia-smi, or choose other GPUs with --gpu-ids."},
    {"busy-host", has_busy_host,
     "Other programs keep the ranks' cores busy, and every rank waits for a late one",
     "Find them with top, or give the ranks cores of their own. In Slurm, ask for --exclusive."},
    {"ecc-uncorrected", has_lost_data, "A GPU's memory has had errors that ECC could not correct",
     "Leave the card out with --gpu-ids, and show its administrator nvidia-smi -q -d ECC."},
    {"ecc-corrected", has_worn_memory, "ECC has corrected many errors in a GPU's memory",
     "Results are still right, but the card may be failing: watch nvidia-smi -q -d ECC."},
    {"hot-gpu", is_hot, "A GPU is throttled because it is too hot",
     "Have its cooling checked; nvidia-smi -q -d TEMPERATURE shows the limits."},
    {"throttled-gpu", is_braked, "A GPU is throttled by its hardware",
     "Have its power supply and cables checked; nvidia-smi -q -d PERFORMANCE shows the reason."},
    {"display", drives_display,
     "A GPU drives a display, which slows it and may cut long kernels short",
     "Leave it out with --gpu-ids, or move the display to another card."},
    {"slow-fp64", has_slow_double, "A GPU is slow in double precision",
     "Run nbody with --precision single; matmul takes --method emulated by itself. solve is bound "
     "by memory, and loses little."},
};

static void name_rank(Names *names, const RankFacts *facts, int rank, const char *more)
{
    char name[256];
    int gpu = facts[rank].placement.gpu;
    snprintf(name, sizeof name, gpu < 0 ? "rank %d (%s)" : "rank %d (%s, GPU %d%s)", rank,
             facts[rank].host.text, gpu, more);
    names_add(names, name);
}

static void find_slow_gpus(json_t *findings, const RankFacts *facts, int ranks)
{
    double copy_rate = 0;
    double flop_rate = 0;
    for (int rank = 0; rank < ranks; rank++) {
        copy_rate = fmax(copy_rate, facts[rank].copy_rate);
        flop_rate = fmax(flop_rate, facts[rank].flop_rate);
    }
    Names names = {0};
    for (int rank = 0; rank < ranks; rank++) {
        double share = fmin(facts[rank].copy_rate / copy_rate, facts[rank].flop_rate / flop_rate);
        if (share > 0 && share < SLOW_GPU) {
            char more[64];
            snprintf(more, sizeof more, ", at %.0f%% of the fastest", 100 * share);
            name_rank(&names, facts, rank, more);
        }
    }
    advise(findings, "slow-gpu", "A GPU is much slower than its peers, and all will wait for it",
           &names,
           "Look for throttling or another program with nvidia-smi -q, and leave the card out with "
           "--gpu-ids or its node with sbatch --exclude.");
}

void findings_of_ranks(json_t *findings, const RankFacts *facts, int ranks)
{
    for (int s = 0; s < COUNT_OF(SYMPTOMS); s++) {
        Names names = {0};
        for (int rank = 0; rank < ranks; rank++) {
            if (SYMPTOMS[s].holds(&facts[rank])) {
                name_rank(&names, facts, rank, "");
            }
        }
        advise(findings, SYMPTOMS[s].id, SYMPTOMS[s].what, &names, SYMPTOMS[s].remedy);
    }
    find_slow_gpus(findings, facts, ranks);
}

/* Where ranks share a core or a GPU, a ping measures the scheduler and not the link. */
static bool is_timed_fairly(const RankFacts *facts, RankPair pair)
{
    const Placement *from = &facts[pair.from].placement;
    const Placement *to = &facts[pair.to].placement;
    return from->gpu_sharers <= 1 && to->gpu_sharers <= 1 && !from->crowded && !to->crowded;
}

/* One bad rank can spoil half of a node's links, so the yardstick is the upper quartile. */
Status findings_of_links(json_t *findings, const RankFacts *facts, const RankPair *pairs,
                         const double *rates, int count)
{
    double *alike;
    Names names = {0};
    TRY(ALLOCATE(alike, count));
    for (int spans_nodes = 0; spans_nodes < 2; spans_nodes++) {
        int peers = 0;
        for (int p = 0; p < count; p++) {
            if (pairs[p].spans_nodes == spans_nodes && is_timed_fairly(facts, pairs[p])) {
                alike[peers++] = rates[p];
            }
        }
        statistics_sort(alike, peers);
        double usual = statistics_quantile(alike, peers, 0.75);
        for (int p = 0; p < count; p++) {
            RankPair pair = pairs[p];
            if (pair.spans_nodes == spans_nodes && is_timed_fairly(facts, pair) &&
                rates[p] < SLOW_LINK * usual) {
                char name[256];
                snprintf(name, sizeof name, "rank %d (%s) to rank %d (%s), %.3g against %.3g GB/s",
                         pair.from, facts[pair.from].host.text, pair.to, facts[pair.to].host.text,
                         1e-9 * rates[p], 1e-9 * usual);
                names_add(&names, name);
            }
        }
    }
    free(alike);
    advise(
        findings, "slow-link", "A link is much slower than its peers", &names,
        "Within a node, nvidia-smi topo -m shows whether it is wired so; between nodes, have the "
        "adapter and its cable checked. 'slabwise bench links' measures more.");
    return OK;
}
