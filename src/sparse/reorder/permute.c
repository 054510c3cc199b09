#include "sparse/reorder/permute.h"

#include "runtime/items_by_rank.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t row; /* the new one */
    int64_t input_row;
    int64_t length;
} RowHeader;

/* The rows of the old matrix, as they leave a rank or arrive on one. */
typedef struct {
    ItemsByRank headers;
    ItemsByRank columns;
    ItemsByRank values;
} Shipment;

static void renumber_columns(const HostHalo *halo, const double *new_rows, CsrMatrix *csr)
{
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t e = 0; e < csr->entries.count; e++) {
        csr->columns[e] = (int64_t)new_rows[host_halo_index(halo, csr->columns[e])];
    }
}

static Status lay_out(World *world, const CsrMatrix *old, const double *new_rows, CsrMatrix *csr)
{
    csr_set_shape(csr, old->row_layout.elements, old->row_layout.elements, world->size);
    TRY(csr_begin_count(world, csr));
    for (int64_t i = 0; i < old->rows.count; i++) {
        csr->nonzeros_before[(int64_t)new_rows[i] / csr->row_layout.tile + 1] +=
            csr_row(old, i).count;
    }
    return csr_partition_by_sum(world, csr);
}

static RowHeader header_of(const CsrMatrix *old, const double *new_rows, int64_t i)
{
    return (RowHeader){(int64_t)new_rows[i], old->rows.first + i, csr_row(old, i).count};
}

static Status create_shipment(const CsrMatrix *old, Shipment *shipment)
{
    int ranks = old->row_layout.ranks;
    TRY(items_by_rank_create(ranks, old->rows.count, sizeof(RowHeader), &shipment->headers));
    TRY(items_by_rank_create(ranks, old->entries.count, sizeof(int64_t), &shipment->columns));
    return items_by_rank_create(ranks, old->entries.count, sizeof(double), &shipment->values);
}

/* A counting sort by the new owner. */
static void fill_shipment(const CsrMatrix *old, const double *new_rows, Slabs layout,
                          const int *owners, int64_t (*next)[2], Shipment *shipment)
{
    for (int64_t i = 0; i < old->rows.count; i++) {
        int owner = owners[(int64_t)new_rows[i] / layout.tile];
        shipment->headers.counts[owner]++;
        shipment->values.counts[owner] = shipment->columns.counts[owner] += csr_row(old, i).count;
    }
    for (int rank = 1; rank < layout.ranks; rank++) {
        next[rank][0] = next[rank - 1][0] + shipment->headers.counts[rank - 1];
        next[rank][1] = next[rank - 1][1] + shipment->columns.counts[rank - 1];
    }
    for (int64_t i = 0; i < old->rows.count; i++) {
        int64_t *at = next[owners[(int64_t)new_rows[i] / layout.tile]];
        Range row = csr_row(old, i);
        ((RowHeader *)shipment->headers.items)[at[0]++] = header_of(old, new_rows, i);
        memcpy((int64_t *)shipment->columns.items + at[1], old->columns + row.first,
               (size_t)BYTES_OF(int64_t, row.count));
        memcpy((double *)shipment->values.items + at[1], old->values + row.first,
               (size_t)BYTES_OF(double, row.count));
        at[1] += row.count;
    }
}

static Status pack(const CsrMatrix *old, const double *new_rows, Slabs layout, Shipment *shipment)
{
    int *owners = NULL;
    int64_t(*next)[2] = NULL; /* for each rank, its next header and its next entry */
    Status status = create_shipment(old, shipment);
    status = status ? status : csr_list_owners(layout, &owners);
    status = status ? status : ALLOCATE(next, layout.ranks);
    if (!status) {
        fill_shipment(old, new_rows, layout, owners, next, shipment);
    }
    free(owners);
    free(next);
    return status;
}

static Status make_room(CsrMatrix *csr)
{
    TRY(csr_allocate(csr));
    return csr_allocate_input_rows(csr);
}

static void take_header(RowHeader header, CsrMatrix *csr)
{
    csr->starts[header.row - csr->rows.first + 1] = header.length;
    csr->input_rows[header.row - csr->rows.first] = header.input_row;
}

static void add_up_lengths(CsrMatrix *csr)
{
    for (int64_t i = 0; i < csr->rows.count; i++) {
        csr->starts[i + 1] += csr->starts[i];
    }
}

static void sift_down(int64_t *columns, double *values, int64_t at, int64_t count, int64_t column,
                      double value)
{
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && columns[child + 1] > columns[child];
        if (columns[child] < column) {
            break;
        }
        columns[at] = columns[child];
        values[at] = values[child];
    }
    columns[at] = column;
    values[at] = value;
}

/* Copies a row's entries in the order of their columns. In a short row it counts each entry's
 * place, which takes no branch that could be mispredicted. A long one gets a heapsort. */
static void copy_sorted(const int64_t *from_columns, const double *from_values, int64_t count,
                        int64_t *columns, double *values)
{
    enum { FEW = 96 };
    for (int64_t e = count - 1; count <= FEW && e >= 0; e--) {
        int64_t place = 0;
        for (int64_t other = 0; other < count; other++) {
            place += from_columns[other] < from_columns[e];
        }
        columns[place] = from_columns[e];
        values[place] = from_values[e];
    }
    for (int64_t e = count - 1; count > FEW && e >= 0; e--) {
        sift_down(columns, values, e, count, from_columns[e], from_values[e]);
    }
    for (int64_t last = count - 1; count > FEW && last > 0; last--) {
        int64_t column = columns[last];
        double value = values[last];
        columns[last] = columns[0];
        values[last] = values[0];
        sift_down(columns, values, 0, last, column, value);
    }
}

static void take_entries(int64_t row, const int64_t *columns, const double *values, CsrMatrix *csr)
{
    Range entries = csr_row(csr, row - csr->rows.first);
    copy_sorted(columns, values, entries.count, csr->columns + entries.first,
                csr->values + entries.first);
}

static Status unpack(const Shipment *shipment, CsrMatrix *csr)
{
    const RowHeader *headers = shipment->headers.items;
    const int64_t *columns = shipment->columns.items;
    const double *values = shipment->values.items;
    TRY(make_room(csr));
    for (int64_t k = 0; k < shipment->headers.total; k++) {
        take_header(headers[k], csr);
    }
    add_up_lengths(csr);
    for (int64_t k = 0, e = 0; k < shipment->headers.total; e += headers[k++].length) {
        take_entries(headers[k].row, columns + e, values + e, csr);
    }
    return OK;
}

/* Frees the old rows as soon as they are packed. */
static Status ship_rows(World *world, CsrMatrix *old, const double *new_rows, CsrMatrix *csr)
{
    Shipment shipment = {0};
    Status status = world_agree(world, pack(old, new_rows, csr->row_layout, &shipment));
    csr_drop_rows(old);
    status = status ? status : items_by_rank_swap(world, sizeof(RowHeader), &shipment.headers);
    status = status ? status : items_by_rank_swap(world, sizeof(int64_t), &shipment.columns);
    status = status ? status : items_by_rank_swap(world, sizeof(double), &shipment.values);
    status = status ? status : world_agree(world, unpack(&shipment, csr));
    items_by_rank_free(&shipment.headers);
    items_by_rank_free(&shipment.columns);
    items_by_rank_free(&shipment.values);
    return status;
}

/* One rank has all rows, and needs no shipment. */
static Status copy_rows(const CsrMatrix *old, const double *new_rows, CsrMatrix *csr)
{
    TRY(make_room(csr));
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t i = 0; i < old->rows.count; i++) {
        take_header(header_of(old, new_rows, i), csr);
    }
    add_up_lengths(csr);
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t i = 0; i < old->rows.count; i++) {
        int64_t e = old->starts[i];
        take_entries((int64_t)new_rows[i], old->columns + e, old->values + e, csr);
    }
    return OK;
}

Status csr_permute(const HostHalo *halo, const double *new_rows, CsrMatrix *csr)
{
    World *world = halo->world;
    CsrMatrix old = *csr;
    *csr = (CsrMatrix){.threads = old.threads};
    renumber_columns(halo, new_rows, &old);
    Status status = lay_out(world, &old, new_rows, csr);
    if (!status) {
        status = world->size > 1 ? ship_rows(world, &old, new_rows, csr)
                                 : copy_rows(&old, new_rows, csr);
    }
    csr_free(&old);
    return status;
}
