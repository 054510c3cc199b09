/* The doctor's findings on machines that no test can have. */
#include "cli/doctor/findings.h"
#include "unit.h"

enum { RANKS = 4 };

/* Two nodes of two ranks, each with a good GPU and eight cores next to it. */
static void make_healthy(RankFacts *facts)
{
    for (int rank = 0; rank < RANKS; rank++) {
        RankFacts *own = &facts[rank];
        *own = (RankFacts){.host = {"node"},
                           .place = {rank / 2, rank % 2},
                           .node_ranks = 2,
                           .node_cores = 16,
                           .placement = {.kind = DEVICE_GPU, .gpu = rank % 2, .gpu_sharers = 1},
                           .physical_cores = 8,
                           .health = {.total_bytes = 80e9, .used_bytes = 0.6e9},
                           .copy_rate = 3e12 - rank * 1e11,
                           .flop_rate = 6e13};
        for (int core = 0; core < 8; core++) {
            CPU_SET(8 * (rank % 2) + core, &own->cores);
        }
        own->gpu.near = own->cores;
    }
}

static void assert_only(json_t *findings, const char *id, const char *words)
{
    const json_t *finding = json_array_get(findings, 0);
    assert_int_equal(json_array_size(findings), id != NULL);
    if (id) {
        assert_string_equal(json_string_value(json_object_get(finding, "id")), id);
        assert_non_null(strstr(json_string_value(json_object_get(finding, "finding")), words));
        assert_true(json_string_length(json_object_get(finding, "remedy")) > 0);
    }
    json_decref(findings);
}

/* Leaves the ranks healthy again. */
static void assert_finds(RankFacts *facts, const char *id, const char *words)
{
    json_t *findings = json_array();
    findings_of_ranks(findings, facts, RANKS);
    assert_only(findings, id, words);
    make_healthy(facts);
}

TEST(each_ailment_is_found_alone_and_names_its_rank)
{
    RankFacts facts[RANKS];
    make_healthy(facts);
    assert_finds(facts, NULL, NULL);

    facts[1].health.drives_display = true;
    assert_finds(facts, "display", ": rank 1 (node, GPU 1).");
    facts[2].slow_double = true;
    assert_finds(facts, "slow-fp64", ": rank 2 (");
    facts[3].flop_rate /= 2;
    assert_finds(facts, "slow-gpu", ": rank 3 (node, GPU 1, at 50% of the fastest).");
    facts[1].copy_rate = 1e12;
    assert_finds(facts, "slow-gpu", ": rank 1 (node, GPU 1, at 33% of the fastest).");
    facts[0].health.used_bytes = 30e9;
    assert_finds(facts, "busy-gpu", ": rank 0 (");
    facts[0].gpu.near = facts[1].cores;
    assert_finds(facts, "far-gpu", ": rank 0 (");
    CPU_ZERO(&facts[2].cores);
    CPU_SET(0, &facts[2].cores);
    facts[2].physical_cores = 1;
    assert_finds(facts, "one-core", ": rank 2 (");
    facts[3].placement.crowded = true;
    assert_finds(facts, "shared-cores", ": rank 3 (");
}

TEST(errors_throttling_and_load_are_found_only_beyond_what_is_normal)
{
    RankFacts facts[RANKS];
    make_healthy(facts);
    facts[0].health.corrected_errors = 3;
    facts[1].health.throttle = THROTTLE_POWER_LIMIT;
    facts[2].load = 0.1;
    facts[3].load = NAN;
    assert_finds(facts, NULL, NULL);

    facts[0].health.uncorrected_errors = 1;
    assert_finds(facts, "ecc-uncorrected", ": rank 0 (");
    facts[1].health.corrected_errors = 5000;
    assert_finds(facts, "ecc-corrected", ": rank 1 (");
    facts[2].health.throttle = THROTTLE_HEAT;
    assert_finds(facts, "hot-gpu", ": rank 2 (");
    facts[3].health.throttle = THROTTLE_HARDWARE;
    assert_finds(facts, "throttled-gpu", ": rank 3 (");
    facts[1].load = 0.6;
    assert_finds(facts, "busy-host", ": rank 1 (");
}

TEST(ranks_on_one_gpu_take_turns_only_without_mps)
{
    RankFacts facts[RANKS];
    make_healthy(facts);
    facts[0].placement.gpu_sharers = 2;
    assert_finds(facts, "shared-gpu", "take turns");
    facts[0].placement.gpu_sharers = 2;
    facts[0].gpu.under_mps = true;
    assert_finds(facts, "mps", "under MPS");
}

static void assert_links(const RankFacts *facts, const double *rates, const char *words)
{
    static const RankPair PAIRS[] = {{0, 1, false}, {0, 2, true}, {0, 3, true},
                                     {1, 2, true},  {1, 3, true}, {2, 3, false}};
    json_t *findings = json_array();
    assert_ok(findings_of_links(findings, facts, PAIRS, rates, COUNT_OF(PAIRS)));
    assert_only(findings, words ? "slow-link" : NULL, words);
}

TEST(a_link_is_slow_only_beside_those_of_its_own_kind)
{
    RankFacts facts[RANKS];
    make_healthy(facts);
    assert_links(facts, (double[]){300e9, 40e9, 25e9, 40e9, 40e9, 280e9}, NULL);
    assert_links(facts, (double[]){300e9, 40e9, 40e9, 40e9, 40e9, 20e9},
                 ": rank 2 (node) to rank 3");
    const double bad_adapter[] = {300e9, 40e9, 5e9, 40e9, 5e9, 300e9};
    assert_links(facts, bad_adapter, "5 against 40 GB/s; rank 1 (node) to rank 3");
    facts[3].placement.gpu_sharers = 2;
    assert_links(facts, bad_adapter, NULL);
}

static void assert_network(double nccl_rate, double mpi_rate, const char *words)
{
    json_t *findings = json_array();
    findings_of_network(findings, nccl_rate, mpi_rate);
    assert_only(findings, words ? "slow-nccl" : NULL, words);
}

TEST(nccl_is_slow_only_where_mpi_has_a_better_network)
{
    assert_network(1.5e9, 20e9, "NCCL carries 1.5 GB/s and MPI 20 GB/s");
    assert_network(1.1e9, 1.2e9, NULL); /* both have Ethernet */
    assert_network(11e9, 24e9, NULL);
    assert_network(0, 24e9, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_ailment_is_found_alone_and_names_its_rank),
        cmocka_unit_test(errors_throttling_and_load_are_found_only_beyond_what_is_normal),
        cmocka_unit_test(ranks_on_one_gpu_take_turns_only_without_mps),
        cmocka_unit_test(a_link_is_slow_only_beside_those_of_its_own_kind),
        cmocka_unit_test(nccl_is_slow_only_where_mpi_has_a_better_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
