"""The GPU tests that `-m gpu_quick` selects: every kernel and every transport, in few launches."""

ALL = [""]

# For each file, how a test's name begins, and how the ids of its chosen cases do.
SUBSET = {
    # Each transport alone
    "comm/test_transports.py": {
        "test_plans_and_collectives_deliver": ["gpu-mpi-3", "gpu-staged-3", "gpu-nccl-3"],
        "test_work_on_one_stream": ["gpu-auto"],
    },
    # Direct gravity: each tile size in both precisions, leapfrog, diagnostics and the force check
    "nbody/test_forces.py": {
        "test_median_error_is_under": ["gpu-softened-single", "gpu-unsoftened-double"],
        "test_every_tile_size_is_right": ALL,
        "test_a_pair_too_close_for_the_scale": ["gpu-single-1e-09"],
    },
    "nbody/test_softening.py": {
        "test_a_pair_takes_the_mean": ["gpu-False-single-1e-06", "gpu-False-double-1e-13"],
    },
    "nbody/test_dynamics.py": {
        "test_steps_and_diagnostics_match": ALL,
    },
    "nbody/test_force_check.py": {
        "test_it_reports_the_worst": ALL,
        "test_a_term_far_above_the_total": ALL,
    },
    "nbody/test_same_bits.py": {
        "test_the_checksum_is_the_sum": ["gpu-direct-1", "gpu-tree-3", "gpu-box-1"],
        "test_ranks_and_transport": ["gpu-mpi-3", "gpu-staged-3", "gpu-nccl-3"],
        "test_ranks_in_double": ["gpu-2"],
    },
    # Hermite
    "nbody/test_hermite.py": {
        "test_types_and_test_particles_follow_scipy": ["gpu-plain"],
        "test_many_tiles_and_rounds": ALL,
        "test_ranks_and_threads_change_no_bit": ["gpu-2-mpi", "gpu-3-nccl"],
    },
    "nbody/test_multiples.py": {
        "test_a_compact_triple": ALL,
        "test_many_triples": ALL,
        "test_any_few_stars": ["gpu-1-5"],
        "test_ranks_change_no_bit": ["gpu-3"],
    },
    "nbody/test_binaries.py": {
        "test_binaries_neither_spoil": ALL,
        "test_massless_bodies_feel_both": ALL,
        "test_a_distant_star_still_turns": ALL,
        "test_a_binary_feels_the_tide_of_all": ALL,
        "test_ranks_change_no_bit": ["gpu-3"],
    },
    # Gauss-Radau steps of massless bodies, external fields, and the watch on a fixed step
    "nbody/test_radau.py": {
        "test_the_comet_stays_bound": ALL,
        "test_ranks_and_threads_change_no_bit": ["gpu-3"],
    },
    "nbody/test_external.py": {
        "test_a_cluster_in_the_milky_way": ["gpu-tree"],
    },
    "nbody/test_step_watch.py": {
        "test_the_comet_is_named": ["gpu-direct-1"],
    },
    # One-sided sums
    "nbody/test_massless.py": {
        "test_more_sources_than_are_gathered": ALL,
    },
    "nbody/test_dominant_masses.py": {
        "test_the_kicks_carry_it": ALL,
    },
    # The fast multipole method, with migration and locally essential trees
    "nbody/fmm/test_tree_forces.py": {
        "test_errors_stay_under_the_default": [
            "gpu-plummer-0-1",
            "gpu-clumps-0-3",
            "gpu-crowd-0.01-3",
        ],
        "test_each_type_has_its_own_softening": ALL,
    },
    "nbody/fmm/test_tree_slabs.py": {
        "test_common_parts_replace": ["gpu-9-staged"],
        "test_a_merger_has_the_same_bits": ["gpu-2-how0", "gpu-3-how2", "gpu-5-how3"],
        "test_it_follows_direct_gravity": ALL,
    },
    # TreePM: the mesh, FFTs, short-range forces, initial conditions and power spectra
    "nbody/treepm/test_periodic_forces.py": {
        "test_the_errors_stay_under_the_accuracy": ["gpu-clustered_bodies"],
        "test_the_potential_has_a_mean_of_zero": ["gpu-random_bodies"],
    },
    "nbody/treepm/test_moving_slabs.py": {
        "test_a_cosmological_run_has_the_same_bits": ["gpu-2-how0", "gpu-3-how2", "gpu-5-how3"],
        "test_the_cpu_and_the_gpu_agree": ALL,
    },
    "nbody/treepm/test_two_levels.py": {
        "test_forces_and_potentials_are_ewalds": ["gpu-clustered_bodies-190-0.003-0.02-3"],
    },
    "nbody/test_cosmology.py": {
        "test_the_second_order_follows": ["gpu-25"],
        "test_the_power_spectrum_is_that_of_a_direct_transform": ALL,
    },
    # Products: cuBLAS, TF32 and emulation
    "dense/test_accuracy.py": {
        "test_products_are_as_accurate": [
            "gpu-primes-single-native",
            "gpu-primes-double-native",
            "gpu-primes-single-emulated",
            "gpu-primes-double-emulated",
            "gpu-identity-double-emulated",  # reconstructs in three words
            "gpu-scaled rows-double-emulated",  # and this in five
        ],
        "test_entries_that_fit_the_moduli": ALL,
        "test_small_integers_take_few_moduli": ALL,
        "test_tf32_keeps_eleven_bits": ALL,
        "test_random_entries_are_normal": ALL,
    },
    "dense/test_cuts.py": {
        "test_every_transport_gives_the_same_bits": ["gpu-nccl-native", "gpu-mpi-emulated"],
        "test_emulation_gives_the_same_bits": ["factors0-single", "factors0-double"],
        "test_the_check_finds_a_wrong_product": ALL,
    },
    # The sparse product and the three Krylov methods
    "sparse/test_methods.py": {
        "test_the_history_is_that_of_scipys_method": ALL,
        "test_rows_of_every_length_are_summed_right": ["gpu-cg"],
    },
    "sparse/test_auto.py": {"test_a_slow_solve_changes_to_multigrid": ALL},
    "sparse/test_right_hand_sides.py": {"test_each_has_the_bits_that_it_has_alone": ALL},
    "sparse/test_minres.py": {"test_the_history_is_that_of_scipys_method": ALL},
    "sparse/test_multigrid.py": {
        "test_any_ranks_give_the_same_bits": ALL,
        "test_shared_and_replicated_levels_agree": ALL,
    },
    "sparse/test_operators.py": {"test_the_unit_tests_pass": ALL},
    "sparse/test_scaling.py": {
        "test_the_reported_errors_are_numpys": ALL,
    },
    "sparse/test_slabs.py": {
        "test_every_transport_gives_the_same_bits": ALL,
        "test_cpu_and_gpu_give_the_same_bits": ALL,
    },
    # The numerics as a library, on communicators of the caller's
    "library/test_library.py": {"test_the_numerics_run_on": ["gpu-3"]},
    # Checkpoints
    "driver/test_resume.py": {
        "test_a_checkpoint_resumes_on_the_other_kind_of_device": ALL,
    },
    # Lessons and baselines
    "cli/test_bench.py": {
        "test_bench_nbody_checks": ALL,
        "test_bench_tree_checks": ALL,
        "test_bench_treepm_runs_to_today": ALL,
        "test_bench_matmul_gives_each_way": ALL,
        "test_bench_solve_checks_cg": ALL,
        "test_bench_vector_add_times": ALL,
        "test_the_lessons_pass_their_checks": ALL,
    },
}
CHOICES = {
    (file, start, case)
    for file, tests in SUBSET.items()
    for start, cases in tests.items()
    for case in cases
}


def choices_of(item):
    """The entries that name this GPU test."""
    path, _, name = item.nodeid.partition("::")
    return {
        (file, start, case)
        for file, start, case in CHOICES
        if path == f"tests/{file}"
        and name.startswith(start)
        and name.partition("[")[2].startswith(case)
    }
