/* The scalar recurrences of each method, for one thread. Every rank has the same totals, and so
 * gets the same scalars. An iteration that breaks down is counted, and leaves the correction as it
 * was. */
#pragma once

#include "kernels/sparse/krylov.h"

#include <float.h>

FORMULA void end_iteration(KrylovState *state, Halt halt)
{
    state->iteration++;
    state->history[state->iteration % HISTORY_LIMIT] = state->residual;
    state->halt = halt;
}

/* A residual that has grown by 1 / epsilon since the restart has diverged: no digit of the
 * correction can be right. */
FORMULA void end_with_residual(KrylovState *state, double residual, Halt otherwise)
{
    bool is_lost = !(residual * DBL_EPSILON < state->first_residual);
    state->inner++;
    state->residual = residual;
    end_iteration(state, residual <= state->target ? HALT_REACHED
                         : is_lost                 ? HALT_DIVERGED
                                                   : otherwise);
}

/* alpha = rho / (p . A p). A negative definite matrix does as well as a positive definite one, so
 * only a change in the sign of p . A p is a breakdown. */
FORMULA void recur_cg_alpha(KrylovState *state, double curvature)
{
    state->reference = state->inner == 0 ? curvature : state->reference;
    state->alpha = state->rho / curvature;
    bool keeps_sign = state->reference > 0 ? curvature > 0 : curvature < 0;
    if (!keeps_sign || !isfinite(state->alpha)) {
        state->alpha = 0;
        end_iteration(state, keeps_sign || isnan(curvature) ? HALT_DIVERGED : HALT_INDEFINITE);
    }
}

FORMULA void recur_cg_beta(KrylovState *state, double squares, double rho)
{
    state->beta = rho / state->rho;
    state->rho = rho;
    end_with_residual(state, sqrt(squares), state->beta > 0 ? HALT_NONE : HALT_INDEFINITE);
}

FORMULA void recur_bicgstab_alpha(KrylovState *state, double with_shadow)
{
    state->alpha = state->rho / with_shadow;
    if (!isfinite(state->alpha)) {
        end_iteration(state, HALT_ORTHOGONAL);
    }
}

/* The shadow residual is the first residual. Once its cosine with r is below epsilon, beta is
 * rounding error, and the method has broken down. */
FORMULA void recur_bicgstab_beta(KrylovState *state, double squares, double rho)
{
    double residual = sqrt(squares);
    state->beta = (rho / state->rho) * (state->alpha / state->omega);
    state->rho = rho;
    bool goes_on =
        isfinite(state->beta) && fabs(rho) > DBL_EPSILON * state->first_residual * residual;
    end_with_residual(state, residual, goes_on ? HALT_NONE : HALT_ORTHOGONAL);
}

/* Applies the Givens rotations to the new column of the Hessenberg matrix, and appends it to the
 * triangular factor. The second Gram-Schmidt pass also gave the new vector's squared norm before
 * its subtraction; less the squared coefficients, that is the squared norm after it. */
FORMULA void recur_gmres_column(KrylovState *state, LeastSquares problem)
{
    int64_t j = state->inner;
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

FORMULA void recur_gmres_solution(int64_t columns, LeastSquares problem)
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

/* `squares` is v . M^-1 v, for the first Lanczos vector. */
FORMULA void recur_minres_start(MinresScalars *s, double squares)
{
    s->sign = squares < 0 ? -1 : 1;
    s->phi_bar = s->beta = s->earlier_beta = sqrt(fabs(squares));
    s->cosine = -1;
}

/* The last rotation acts on the new column of the tridiagonal matrix. `gamma` holds its diagonal
 * entry until the next rotation is known. */
FORMULA void recur_minres_alpha(MinresScalars *s, double curvature)
{
    s->alpha = curvature / s->beta / s->beta;
    s->delta = s->cosine * s->delta_bar + s->sine * s->alpha;
    s->gamma = s->sine * s->delta_bar - s->cosine * s->alpha;
}

FORMULA void recur_minres_beta(KrylovState *state, double signed_squares)
{
    MinresScalars *s = &state->minres;
    double squares = s->sign * signed_squares;
    double gamma = sqrt(s->gamma * s->gamma + squares);
    state->reference = fmax(state->reference, sqrt(s->alpha * s->alpha + squares));
    if (squares < 0 || !(gamma > 16 * DBL_EPSILON * state->reference)) {
        end_iteration(state, squares < 0       ? HALT_INDEFINITE
                             : isfinite(gamma) ? HALT_SINGULAR
                                               : HALT_DIVERGED);
        return;
    }
    s->earlier_beta = s->beta;
    state->beta = s->beta = sqrt(squares);
    s->epsilon = s->sine * s->beta;
    s->delta_bar = -s->cosine * s->beta;
    s->cosine = s->gamma / gamma;
    s->sine = s->beta / gamma;
    s->gamma = gamma;
    s->phi = s->cosine * s->phi_bar;
    s->phi_bar *= s->sine;
}

FORMULA void recurrence_apply(const Recurrence *recurrence)
{
    KrylovState *state = recurrence->state;
    const double *totals = recurrence->totals;
    switch (recurrence->kind) {
    case RECUR_NOTHING:
        break;
    case RECUR_MEASURED:
        state->measured = sqrt(totals[0]);
        state->weighted = sqrt(totals[1]);
        break;
    case RECUR_START:
        state->rho = totals[0];
        break;
    case RECUR_CG_ALPHA:
        recur_cg_alpha(state, totals[0]);
        break;
    case RECUR_CG_BETA:
        recur_cg_beta(state, totals[0], totals[1]);
        break;
    case RECUR_BICGSTAB_ALPHA:
        recur_bicgstab_alpha(state, totals[0]);
        break;
    case RECUR_BICGSTAB_OMEGA:
        state->omega = totals[1] > 0 ? totals[0] / totals[1] : 0;
        break;
    case RECUR_BICGSTAB_BETA:
        recur_bicgstab_beta(state, totals[0], totals[1]);
        break;
    case RECUR_GMRES_START:
        *least_squares_list(recurrence->least_squares, LIST_RIGHT_SIDE) = state->residual;
        state->alpha = 1 / state->residual;
        break;
    case RECUR_GMRES_COLUMN:
        recur_gmres_column(state, recurrence->least_squares);
        break;
    case RECUR_GMRES_SOLUTION:
        recur_gmres_solution(state->inner, recurrence->least_squares);
        break;
    case RECUR_MINRES_START:
        recur_minres_start(&state->minres, totals[0]);
        break;
    case RECUR_MINRES_ALPHA:
        recur_minres_alpha(&state->minres, totals[0]);
        break;
    case RECUR_MINRES_BETA:
        recur_minres_beta(state, totals[0]);
        break;
    case RECUR_MINRES_RESIDUAL:
        end_with_residual(state, sqrt(totals[0]), HALT_NONE);
        break;
    }
}
