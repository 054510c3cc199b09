#include "sparse/multigrid/coarsest.h"

typedef struct {
    int64_t size;
    double *values; /* by rows */
    double *magnitudes;
    bool *is_eliminated;
} Elimination;

/* The diagonal entry that is furthest above its rounding error; -1 if none is. */
static int64_t choose_pivot(const Elimination *m)
{
    int64_t pivot = -1;
    double best = 0;
    for (int64_t k = 0; k < m->size; k++) {
        double diagonal = m->values[k * m->size + k];
        if (!m->is_eliminated[k] && is_above_rounding(diagonal, m->magnitudes[k]) &&
            fabs(diagonal) > best * m->magnitudes[k]) {
            pivot = k;
            best = fabs(diagonal) / m->magnitudes[k];
        }
    }
    return pivot;
}

/* A step of Gauss-Jordan inversion in place. */
static void eliminate(Elimination *m, int64_t pivot)
{
    double *pivot_row = m->values + pivot * m->size;
    double inverse = 1 / pivot_row[pivot];
    pivot_row[pivot] = 1;
    for (int64_t j = 0; j < m->size; j++) {
        pivot_row[j] *= inverse;
    }
    for (int64_t i = 0; i < m->size; i++) {
        double *row = m->values + i * m->size;
        double factor = row[pivot];
        if (i == pivot) {
            continue;
        }
        m->magnitudes[i] += fabs(factor * inverse * pivot_row[i]) * m->magnitudes[pivot];
        row[pivot] = 0;
        for (int64_t j = 0; j < m->size; j++) {
            row[j] -= factor * pivot_row[j];
        }
    }
    m->is_eliminated[pivot] = true;
}

static Status invert(const Setup *setup, Memory *scratch, const double *magnitudes,
                     DeviceMatrix *matrix)
{
    Elimination m = {.size = matrix->csr.rows};
    HostEntries given;
    HostEntries inverse = {0};
    MEMORY_TAKE_IN(scratch, IN_HOST, m.values, m.size * m.size);
    MEMORY_TAKE_IN(scratch, IN_HOST, m.magnitudes, m.size);
    MEMORY_TAKE_IN(scratch, IN_HOST, m.is_eliminated, m.size);
    MEMORY_TAKE_IN(scratch, IN_HOST, inverse.entries, m.size * m.size);
    TRY(setup_check(setup, scratch));
    TRY(matrix_export(setup, scratch, matrix, NULL, m.size, &given));
    TRY(runtime_copy(setup->runtime, m.magnitudes, magnitudes, BYTES_OF(double, m.size)));
    for (const GlobalEntry *entry = given.entries; entry < given.entries + given.count; entry++) {
        m.values[entry->row * m.size + entry->column] = entry->value;
    }

    for (int64_t pivot = choose_pivot(&m); pivot >= 0; pivot = choose_pivot(&m)) {
        eliminate(&m, pivot);
    }
    for (int64_t at = 0; at < m.size * m.size; at++) {
        GlobalEntry entry = {at / m.size, at % m.size, m.values[at]};
        if (m.is_eliminated[entry.row] && m.is_eliminated[entry.column]) {
            inverse.entries[inverse.count++] = entry;
        }
    }
    memory_release(&matrix->memory);
    return csr_import(setup, &matrix->memory, inverse, m.size, &matrix->columns, &matrix->csr);
}

Status coarsest_invert(const Setup *setup, const double *magnitudes, DeviceMatrix *matrix)
{
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch, invert(setup, &scratch, magnitudes, matrix));
}
