/* The scalar half of each method, for one thread. Every rank has the same totals, and so decides
 * alike. An iteration that breaks down counts, and leaves the correction as it was. */
#pragma once

#include "kernels/sparse/krylov.h"

#include <float.h>

FORMULA void end_iteration(KrylovState *state, Halt halt)
{
    state->iteration++;
    state->history[state->iteration % HISTORY_LIMIT] = state->residual;
    state->halt = halt;
}

/* A residual that has grown past the precision has left no digit of the correction right. */
FORMULA void end_with_residual(KrylovState *state, double residual, Halt otherwise)
{
    bool is_lost = !(residual * DBL_EPSILON < state->first_residual);
    state->age++;
    state->residual = residual;
    end_iteration(state, residual <= state->target ? HALT_REACHED
                         : is_lost                 ? HALT_DIVERGED
                                                   : otherwise);
}

/* A negative definite matrix does as well as a positive one: the sign must only stay. */
FORMULA void decide_cg_alpha(KrylovState *state, double curvature)
{
    state->reference = state->age == 0 ? curvature : state->reference;
    state->alpha = state->rho / curvature;
    bool keeps_sign = state->reference > 0 ? curvature > 0 : curvature < 0;
    if (!keeps_sign || !isfinite(state->alpha)) {
        state->alpha = 0;
        end_iteration(state, keeps_sign || isnan(curvature) ? HALT_DIVERGED : HALT_INDEFINITE);
    }
}

FORMULA void decide_cg_beta(KrylovState *state, double squares, double rho)
{
    state->beta = rho / state->rho;
    state->rho = rho;
    end_with_residual(state, sqrt(squares), state->beta > 0 ? HALT_NONE : HALT_INDEFINITE);
}

FORMULA void decide_bicgstab_alpha(KrylovState *state, double with_shadow)
{
    state->alpha = state->rho / with_shadow;
    if (!isfinite(state->alpha)) {
        end_iteration(state, HALT_ORTHOGONAL);
    }
}

/* The shadow is the first residual. Once the cosine to it is one rounding, beta is noise. */
FORMULA void decide_bicgstab_beta(KrylovState *state, double squares, double rho)
{
    double residual = sqrt(squares);
    state->beta = (rho / state->rho) * (state->alpha / state->omega);
    state->rho = rho;
    bool goes_on =
        isfinite(state->beta) && fabs(rho) > DBL_EPSILON * state->first_residual * residual;
    end_with_residual(state, residual, goes_on ? HALT_NONE : HALT_ORTHOGONAL);
}

/* Rotates the new column of Hessenberg's matrix into the triangle. The second pass of Gram and
 * Schmidt ends with the vector's square, from which Pythagoras gives its norm after that pass. */
FORMULA void decide_gmres_column(KrylovState *state, LeastSquares problem)
{
    int64_t j = state->age;
    const double *first = least_squares_list(problem, LIST_FIRST_PASS);
    const double *second = least_squares_list(problem, LIST_SECOND_PASS);
    double *cosines = least_squares_list(problem, LIST_COSINES);
    double *sines = least_squares_list(problem, LIST_SINES);
    double *column = least_squares_list(problem, LIST_TRIANGLE) + j * (j + 1) / 2;

    double upper = first[0] + second[0];
    double below = second[j + 1] - second[0] * second[0];
    double squares = 0;
    for (int64_t k = 0; k < j; k++) {
        double lower = first[k + 1] + second[k + 1];
        double rotated = cosines[k] * upper + sines[k] * lower;
        below -= second[k + 1] * second[k + 1];
        upper = cosines[k] * lower - sines[k] * upper;
        squares += rotated * rotated;
        column[k] = rotated;
    }
    below = below < 0 ? 0 : below;
    double pivot = sqrt(upper * upper + below);
    state->reference = fmax(state->reference, sqrt(squares + pivot * pivot));
    if (!(pivot > 16 * DBL_EPSILON * state->reference)) {
        end_iteration(state, isfinite(pivot) ? HALT_SINGULAR : HALT_DIVERGED);
        return;
    }

    double *right_side = least_squares_list(problem, LIST_RIGHT_SIDE);
    column[j] = pivot;
    cosines[j] = upper / pivot;
    sines[j] = sqrt(below) / pivot;
    right_side[j + 1] = -sines[j] * right_side[j];
    right_side[j] *= cosines[j];
    state->alpha = 1 / sqrt(below);
    end_with_residual(state, fabs(right_side[j + 1]),
                      j + 1 == problem.restart ? HALT_CYCLE : HALT_NONE);
}

FORMULA void decide_gmres_solution(int64_t columns, LeastSquares problem)
{
    const double *triangle = least_squares_list(problem, LIST_TRIANGLE);
    double *solution = least_squares_list(problem, LIST_SOLUTION);
    for (int64_t i = columns - 1; i >= 0; i--) {
        double sum = least_squares_list(problem, LIST_RIGHT_SIDE)[i];
        for (int64_t j = i + 1; j < columns; j++) {
            sum += triangle[j * (j + 1) / 2 + i] * solution[j];
        }
        solution[i] = -sum / triangle[i * (i + 1) / 2 + i];
    }
}

FORMULA void decision_take(const Decision *decision)
{
    KrylovState *state = decision->state;
    const double *totals = decision->totals;
    switch (decision->kind) {
    case DECIDE_NOTHING:
        break;
    case DECIDE_MEASURED:
        state->measured = sqrt(totals[0]);
        state->weighted = sqrt(totals[1]);
        break;
    case DECIDE_START:
        state->rho = totals[0];
        break;
    case DECIDE_CG_ALPHA:
        decide_cg_alpha(state, totals[0]);
        break;
    case DECIDE_CG_BETA:
        decide_cg_beta(state, totals[0], totals[1]);
        break;
    case DECIDE_BICGSTAB_ALPHA:
        decide_bicgstab_alpha(state, totals[0]);
        break;
    case DECIDE_BICGSTAB_OMEGA:
        state->omega = totals[1] > 0 ? totals[0] / totals[1] : 0;
        break;
    case DECIDE_BICGSTAB_BETA:
        decide_bicgstab_beta(state, totals[0], totals[1]);
        break;
    case DECIDE_GMRES_START:
        *least_squares_list(decision->least_squares, LIST_RIGHT_SIDE) = state->residual;
        state->alpha = 1 / state->residual;
        break;
    case DECIDE_GMRES_COLUMN:
        decide_gmres_column(state, decision->least_squares);
        break;
    case DECIDE_GMRES_SOLUTION:
        decide_gmres_solution(state->age, decision->least_squares);
        break;
    }
}
