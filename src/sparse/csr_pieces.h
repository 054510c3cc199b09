/* Brings a slab's CSR rows to the device in pieces of whole tiles, so that the device need never
 * hold them all beside their final form. The rows of an implicit matrix are made there. Nothing
 * here is collective. */
#pragma once

#include "kernels/sparse/layout.h"
#include "sparse/csr.h"

/* The most entries of a piece of several tiles. */
int64_t csr_piece_limit(double slab_entries);

/* The piece after this one, without arrays. The first follows a zeroed one, and the last is
 * followed by one without rows. */
CsrPiece csr_next_piece(const CsrMatrix *csr, CsrPiece last);

/* The most rows, and the most entries, of any piece. */
CsrPiece csr_largest_piece(const CsrMatrix *csr);

/* Queues the filling of the piece's arrays. The matrix must last until the stream is done. */
Status csr_fill_piece(Stream *stream, const CsrMatrix *csr, CsrPiece piece);

/* The entries of the slab's rows before row i of it. */
int64_t csr_entries_before(const CsrMatrix *csr, int64_t i);
