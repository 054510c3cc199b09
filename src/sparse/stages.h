/* For linear_solver.c: makes the system of a solve's stage, and carries the solve over to the next.
 * precondition/choice.h has the rules. Every call that returns a Status is collective. */
#pragma once

#include "sparse/linear_solver.h"

KrylovChoices stages_choose(const KrylovSettings *settings, AutoStage stage, int64_t rows,
                            bool is_symmetric, bool has_zero_diagonal);

/* The same for a solver that has its analysis. */
KrylovChoices stages_choices(const LinearSolver *solver);

/* Gives each solver the method of its control. The second gives up multigrid if its set-up fails,
 * which alone finds how much memory the levels take. */
Status stages_make_system(Runtime *runtime, LinearSolver *solver);
Status stages_make_system_or_fall_back(Runtime *runtime, LinearSolver *solver);

/* Settles the stage, with a warning. */
void stages_give_up_multigrid(LinearSolver *solver, const char *cause);

/* Goes on to another stage, if the rules say so. */
Status stages_judge(LinearSolver *solver);
