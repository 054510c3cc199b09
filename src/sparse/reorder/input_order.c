#include "sparse/reorder/input_order.h"

#include "runtime/items_by_rank.h"

#include <stdlib.h>

/* An element on its way to the rank that has it in the input's order, or back. */
typedef struct {
    int64_t input_row;
    double value;
} Element;

static bool stays(const CsrMatrix *csr, int64_t i)
{
    return range_holds(csr->rows, csr->input_rows[i]);
}

/* Lists the rows that do not stay, by the owners of their input rows. `places` gets where each is.
 */
static Status list_elements(const CsrMatrix *csr, const int *owners, const double *vector,
                            int32_t *places, ItemsByRank *elements)
{
    Slabs layout = csr->row_layout;
    int64_t total = 0;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        total += !stays(csr, i);
    }
    TRY(items_by_rank_create(layout.ranks, total, sizeof(Element), elements));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        elements->counts[owners[csr->input_rows[i] / layout.tile]] += !stays(csr, i);
    }
    int64_t *next;
    TRY(items_by_rank_starts(elements, layout.ranks, &next));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        if (!stays(csr, i)) {
            places[i] = (int32_t)next[owners[csr->input_rows[i] / layout.tile]]++;
            ((Element *)elements->items)[places[i]] = (Element){csr->input_rows[i], vector[i]};
        }
    }
    free(next);
    return OK;
}

/* Leaves the elements that arrive. Free both results afterwards, also if this fails. */
static Status send_elements(World *world, const CsrMatrix *csr, const double *vector,
                            int32_t **places, ItemsByRank *elements)
{
    int *owners = NULL;
    Status status = csr_list_owners(csr->row_layout, &owners);
    status = status ? status : ALLOCATE(*places, csr->rows.count);
    status = status ? status : list_elements(csr, owners, vector, *places, elements);
    free(owners);
    TRY(world_agree(world, status));
    return items_by_rank_swap(world, sizeof(Element), elements);
}

/* The elements go as requests, and come back in the same order with their values. */
static Status fetch_others(World *world, const CsrMatrix *csr, const double *in_input_order,
                           double *vector)
{
    int32_t *places = NULL;
    ItemsByRank elements = {0};
    Status status = send_elements(world, csr, vector, &places, &elements);
    for (int64_t k = 0; !status && k < elements.total; k++) {
        Element *element = (Element *)elements.items + k;
        element->value = in_input_order[element->input_row - csr->rows.first];
    }
    status = status ? status : items_by_rank_swap(world, sizeof(Element), &elements);
    for (int64_t i = 0; !status && i < csr->rows.count; i++) {
        vector[i] = stays(csr, i) ? vector[i] : ((Element *)elements.items)[places[i]].value;
    }
    free(places);
    items_by_rank_free(&elements);
    return status;
}

static Status return_others(World *world, const CsrMatrix *csr, const double *vector,
                            double *in_input_order)
{
    int32_t *places = NULL;
    ItemsByRank elements = {0};
    Status status = send_elements(world, csr, vector, &places, &elements);
    for (int64_t k = 0; !status && k < elements.total; k++) {
        Element element = ((Element *)elements.items)[k];
        in_input_order[element.input_row - csr->rows.first] = element.value;
    }
    free(places);
    items_by_rank_free(&elements);
    return status;
}

Status vector_from_input_order(World *world, const CsrMatrix *csr, const double *in_input_order,
                               double *vector)
{
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t i = 0; i < csr->rows.count; i++) {
        vector[i] = stays(csr, i) ? in_input_order[csr->input_rows[i] - csr->rows.first] : 0;
    }
    return world->size > 1 ? fetch_others(world, csr, in_input_order, vector) : OK;
}

Status vector_to_input_order(World *world, const CsrMatrix *csr, const double *vector,
                             double *in_input_order)
{
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t i = 0; i < csr->rows.count; i++) {
        if (stays(csr, i)) {
            in_input_order[csr->input_rows[i] - csr->rows.first] = vector[i];
        }
    }
    return world->size > 1 ? return_others(world, csr, vector, in_input_order) : OK;
}

Status vectors_from_table(World *world, const CsrMatrix *csr, int64_t columns, const double *table,
                          double *vectors)
{
    if (csr->input_rows && columns == 1) {
        return vector_from_input_order(world, csr, table, vectors);
    }
    double *column = NULL;
    Status status = world_agree(world, ALLOCATE(column, csr->input_rows ? csr->rows.count : 0));
    for (int64_t c = 0; !status && c < columns; c++) {
        double *vector = vectors + c * csr->rows.count;
        for (int64_t i = 0; i < csr->rows.count; i++) {
            (csr->input_rows ? column : vector)[i] = table[i * columns + c];
        }
        status = csr->input_rows ? vector_from_input_order(world, csr, column, vector) : OK;
    }
    free(column);
    return status;
}

Status vector_into_table(World *world, const CsrMatrix *csr, const double *vector, int64_t columns,
                         double *first)
{
    if (csr->input_rows && columns == 1) {
        return vector_to_input_order(world, csr, vector, first);
    }
    double *column = NULL;
    Status status = world_agree(world, ALLOCATE(column, csr->input_rows ? csr->rows.count : 0));
    status =
        status || !csr->input_rows ? status : vector_to_input_order(world, csr, vector, column);
    for (int64_t i = 0; !status && i < csr->rows.count; i++) {
        first[i * columns] = (csr->input_rows ? column : vector)[i];
    }
    free(column);
    return status;
}
