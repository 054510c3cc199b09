/* A distributed sparse matrix of any shape on the devices, and its algebra. No result depends on
 * how the rows are shared out.
 *
 * The devices do the work. Only entries that change ranks pass through the hosts, which need their
 * columns for the plans of the halos. */
#pragma once

#include "sparse/multigrid/column_map.h"

/* Start it zeroed, and call matrix_free afterwards, also after a failure. It may be moved. It
 * borrows its partitions' offsets. */
typedef struct {
    Partition rows;
    ColumnMap columns;
    DeviceCsr csr;
    Memory memory;
} DeviceMatrix;

/* The device must be idle. */
void matrix_free(DeviceMatrix *matrix);

/* A square matrix from the hosts. */
Status matrix_upload(const Setup *setup, const CsrMatrix *csr, Partition rows,
                     DeviceMatrix *matrix);

/* A 1 in each row's column, which is global and on the device; none where that is negative. */
Status matrix_of_incidence(const Setup *setup, Partition rows, Partition columns,
                           const int64_t *column_of_row, DeviceMatrix *matrix);

/* It drops zeros. */
Status matrix_transpose(const Setup *setup, const DeviceMatrix *matrix, DeviceMatrix *transposed);

/* What a product may cost on all ranks together. */
typedef struct {
    int64_t multiplications;
    int64_t entries;
    bool is_exceeded;
} ProductBudget;

/* C = A B, unless that exceeds the budget, which may be NULL. B is renumbered meanwhile. */
Status matrix_multiply(const Setup *setup, const DeviceMatrix *a, DeviceMatrix *b,
                       ProductBudget *budget, DeviceMatrix *c);

/* The first gives every rank all rows of a square matrix. The second leaves the rows where they
 * are, and numbers the columns for a vector that every rank has whole. */
Status matrix_replicate(const Setup *setup, DeviceMatrix *matrix);
Status matrix_replicate_columns(const Setup *setup, DeviceMatrix *matrix);

/* Rounds the values to single precision, after which only the cycle can use the matrix. */
Status matrix_round(const Setup *setup, DeviceMatrix *matrix);

/* The rest is for the code that makes matrices. */

/* Takes a zeroed start for each row, and the end. */
Status csr_take_starts(const Setup *setup, Memory *memory, int64_t rows, DeviceCsr *csr);

/* The first takes room for csr->count entries. The second first finds that number and the starts,
 * from the rows' lengths in `starts`. */
Status csr_take_entries(const Setup *setup, Memory *memory, DeviceCsr *csr);
Status csr_take_counted(const Setup *setup, Memory *memory, DeviceCsr *csr);

/* Entries on the host, by rows. */
typedef struct {
    int64_t count;
    GlobalEntry *entries;
    int64_t *starts; /* of exported rows; else NULL */
} HostEntries;

/* Of `count` of the rank's rows, which are listed on the device, or with NULL of all. */
Status matrix_export(const Setup *setup, Memory *memory, const DeviceMatrix *matrix,
                     const int32_t *rows, int64_t count, HostEntries *exported);

/* The reverse, for entries whose rows count from 0. */
Status csr_import(const Setup *setup, Memory *memory, HostEntries from, int64_t rows,
                  const ColumnMap *columns, DeviceCsr *csr);

/* After a kernel has counted the entries of a list: the first makes room for the kernel's second
 * run, and the second then takes them to the host. */
Status entry_list_take(const Setup *setup, Memory *memory, EntryList *list, HostEntries *host);
Status entry_list_download(const Setup *setup, EntryList list, HostEntries host);

/* Sends counts[r] of the entries to each rank r. */
Status entries_send(const Setup *setup, Memory *memory, const int64_t *counts, HostEntries sent,
                    HostEntries *received);
