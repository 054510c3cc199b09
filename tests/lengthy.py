"""The tests that CI leaves out to stay quick. Shorter ones, or other cases of them, run the same
code there. Each entry is how a test's name and id begin."""

LENGTHY = (
    "test_a_zoom_makes_the_halo_of_the_whole_box[cpu",
    "test_a_stiff_region_is_not_left_behind[cpu-layers with a unit diagonal",
    "test_a_binary_feels_the_octupole_of_a_field[cpu",
    "test_mercury_does_not_drift_in_1000_years",
    "test_a_star_does_not_sample_the_pull_of_its_companions_planet[cpu",
    "test_two_binaries_do_not_stay_regularised_while_their_orbit_lacks_precession[cpu",
    "test_a_refusal_asks_for_the_fewest_ranks_that_are_planned_to_fit[problem1",
    "test_gadgets_own_box_runs_to_today[cpu",
    "test_a_small_merger_runs_to_its_end[cpu",
    "test_the_longest_modes_grow_as_in_linear_theory[cpu-1.2",
    "test_many_ranks_send_what_was_counted_and_give_one_ranks_bits[64",
    "test_far_more_ranks_than_domain_cells_are_counted_too",
    "test_a_large_box_on_several_ranks_takes_180_bytes_a_body_with_its_haloes[6400",
    "test_ranks_change_no_bit[cpu-direct-8",
    "test_ranks_change_no_bit[cpu-tree-2-mpi",
    "test_ranks_change_no_bit[cpu-tree-8",
    "test_they_converge_on_the_true_paths_at_second_order[direct",
    "test_they_do_so_about_any_of_many_stars[cpu-light",
    "test_a_step_that_is_given_up_changes_no_bit[cpu-a later one",
    "test_a_step_that_is_given_up_changes_no_bit[cpu-to the end",
    "test_every_transport_gives_the_same_bits[cpu-mpi-emulated",
    "test_every_transport_gives_the_same_bits[cpu-staged-emulated",
    "test_a_weak_study_grows_the_problem_and_writes_no_result[cpu-words1",
    "test_an_interrupted_sweep_goes_on[KILL",
)
