/* Matrix products through cuBLAS.
 *
 * The library's choice of algorithm decides the bits, and would depend on strides and addresses,
 * which differ with the number of ranks. So it is asked once for each shape of tile, and then held
 * to its answer. It stores by columns: to it, c = a b is the transposed c = b a. */
#include "device/cuda_status.h"
#include "kernels/dense/cublas_cuda.h"
#include "kernels/dense/table.h"

#include <stdio.h>
#include <stdlib.h>

/* Calls go to several streams in turn, so that the last thread blocks of one overlap the first of
 * the next. */
enum { LANES = 4, LANES_FOR_BYTES = 2 };

/* The library's heuristic proposes its fastest algorithms only when offered much workspace,
 * although most of them use next to none. */
enum { OFFERED_WORKSPACE = 1 << 25, LANE_WORKSPACE = BLAS_WORKSPACE_BYTES / LANES, CANDIDATES = 8 };

enum { CHOICES = 32, ALIGNMENT = 16 };

typedef struct {
    cudaDataType_t type; /* of the factors. Bytes have b transposed, and give 32-bit integers */
    cublasComputeType_t arithmetic;
    int64_t rows;
    int64_t columns;
    int64_t depth;
} Shape;

typedef struct {
    Shape shape;
    bool adds;
    View a;
    View b;
    View c;
} Call;

typedef struct {
    Shape shape;
    cublasLtMatmulAlgo_t algorithm;
} Choice;

typedef struct {
    Device *device;
    Cublas library;
    cublasLtHandle_t handle;
    Stream *lanes[LANES];
    Event *event;
    char *workspace;
    Choice choices[CHOICES];
    int64_t chosen;
} State;

static Status open_blas(Device *device, Blas *blas)
{
    *blas = (Blas){0};
    TRY(host_allocate(1, sizeof(State), &blas->state));
    State *state = blas->state;
    state->device = device;
    TRY(cublas_load(&state->library));
    TRY_CUBLAS(&state->library, cublasLtCreate, &state->handle);
    size_t version = state->library.cublasLtGetVersion();
    snprintf(blas->name, sizeof blas->name, "cuBLAS %zu.%zu", version / 10000, version / 100 % 100);

    for (int lane = 0; lane < LANES; lane++) {
        TRY(stream_create(device, "tiles", PRIORITY_NORMAL, &state->lanes[lane]));
    }
    TRY(event_create_untimed(device, &state->event));
    return device_allocate(device, BLAS_WORKSPACE_BYTES, &state->workspace);
}

/* An error here can only repeat one already reported. */
static void close_blas(Blas *blas)
{
    State *state = blas->state;
    if (!state) {
        return;
    }
    for (int lane = 0; lane < LANES; lane++) {
        stream_destroy(state->lanes[lane]);
    }
    if (state->handle) {
        (void)state->library.cublasLtDestroy(state->handle);
    }
    event_destroy(state->event);
    device_release(state->device, state->workspace);
    free(state);
    *blas = (Blas){0};
}

typedef struct {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a;
    cublasLtMatrixLayoutOpaque_t b;
    cublasLtMatrixLayoutOpaque_t c;
} Description;

static Status describe_view(const Cublas *library, cudaDataType_t type, View view, bool as_stored,
                            cublasLtMatrixLayout_t layout)
{
    int64_t stride = as_stored ? view.stride : size_round_up(view.columns, ALIGNMENT);
    TRY_CUBLAS(library, cublasLtMatrixLayoutInit_internal, layout, sizeof *layout, type,
               (uint64_t)view.columns, (uint64_t)view.rows, stride);
    return OK;
}

static Status describe(const Cublas *library, const Call *call, bool as_stored, Description *out)
{
    cudaDataType_t type = call->shape.type;
    cudaDataType_t result = type == CUDA_R_8I ? CUDA_R_32I : type;
    int32_t turn = type == CUDA_R_8I ? CUBLAS_OP_T : CUBLAS_OP_N;
    TRY_CUBLAS(library, cublasLtMatmulDescInit_internal, &out->operation, sizeof out->operation,
               call->shape.arithmetic, result);
    TRY_CUBLAS(library, cublasLtMatmulDescSetAttribute, &out->operation,
               CUBLASLT_MATMUL_DESC_TRANSA, &turn, sizeof turn);
    TRY(describe_view(library, type, call->a, as_stored, &out->a));
    TRY(describe_view(library, type, call->b, as_stored, &out->b));
    return describe_view(library, result, call->c, as_stored, &out->c);
}

static Status ask_library(State *state, const Call *call, uint64_t workspace,
                          cublasLtMatmulAlgo_t *algorithm, bool *found)
{
    static const cublasLtMatmulPreferenceAttributes_t ALIGNMENTS[] = {
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    const Cublas *library = &state->library;
    cublasLtMatmulPreferenceOpaque_t limits;
    TRY_CUBLAS(library, cublasLtMatmulPreferenceInit_internal, &limits, sizeof limits);
    TRY_CUBLAS(library, cublasLtMatmulPreferenceSetAttribute, &limits,
               CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace, sizeof workspace);
    for (int a = 0; a < COUNT_OF(ALIGNMENTS); a++) {
        TRY_CUBLAS(library, cublasLtMatmulPreferenceSetAttribute, &limits, ALIGNMENTS[a],
                   &(uint32_t){ALIGNMENT}, sizeof(uint32_t));
    }

    Description of;
    cublasLtMatmulHeuristicResult_t best[CANDIDATES];
    int count = 0;
    TRY(describe(library, call, false, &of));
    TRY_CUBLAS(library, cublasLtMatmulAlgoGetHeuristic, state->handle, &of.operation, &of.b, &of.a,
               &of.c, &of.c, &limits, CANDIDATES, best, &count);
    for (int c = 0; c < count && !*found; c++) {
        *algorithm = best[c].algo;
        *found = best[c].workspaceSize <= LANE_WORKSPACE;
    }
    return OK;
}

static Status choose(State *state, const Call *call, cublasLtMatmulAlgo_t *algorithm)
{
    for (int64_t c = 0; c < size_min(state->chosen, CHOICES); c++) {
        if (memcmp(&state->choices[c].shape, &call->shape, sizeof call->shape) == 0) {
            *algorithm = state->choices[c].algorithm;
            return OK;
        }
    }
    bool found = false;
    TRY(ask_library(state, call, OFFERED_WORKSPACE, algorithm, &found));
    TRY(found ? OK : ask_library(state, call, LANE_WORKSPACE, algorithm, &found));
    if (!found) {
        return failure("cuBLAS has no algorithm for this product on this GPU");
    }
    state->choices[state->chosen++ % CHOICES] = (Choice){call->shape, *algorithm};
    return OK;
}

static const void *scalar(cudaDataType_t type, bool is_one)
{
    static const double DOUBLES[] = {0, 1};
    static const float FLOATS[] = {0, 1};
    static const int32_t INTEGERS[] = {0, 1};
    return type == CUDA_R_64F   ? (const void *)&DOUBLES[is_one]
           : type == CUDA_R_32F ? (const void *)&FLOATS[is_one]
                                : &INTEGERS[is_one];
}

static Status queue_call(State *state, Stream *stream, int lane, const Call *call)
{
    cublasLtMatmulAlgo_t algorithm = {0};
    Description of;
    TRY(choose(state, call, &algorithm));
    TRY(describe(&state->library, call, true, &of));
    TRY_CUBLAS(&state->library, cublasLtMatmul, state->handle, &of.operation,
               scalar(call->shape.type, true), call->b.data, &of.b, call->a.data, &of.a,
               scalar(call->shape.type, call->adds), call->c.data, &of.c, call->c.data, &of.c,
               &algorithm, state->workspace + lane * LANE_WORKSPACE, LANE_WORKSPACE,
               stream->handle);
    return OK;
}

/* Whether a call has so many thread blocks that its last ones do not matter. */
static bool fills_device(const Device *device, Shape shape)
{
    enum { BLOCK_ENTRIES = 128 * 128, ENOUGH_WAVES = 8 };
    return shape.rows * shape.columns >=
           (int64_t)ENOUGH_WAVES * BLOCK_ENTRIES * device->multiprocessors;
}

/* The calls may run in any order, between what `stream` has queued and what it queues next. */
static Status spread(State *state, Stream *stream, int lanes, int64_t count,
                     Call (*call_at)(const void *, int64_t), const void *product)
{
    lanes = count > 0 && fills_device(state->device, call_at(product, 0).shape) ? 0 : lanes;
    TRY(lanes > 0 ? event_record(state->event, stream) : OK);
    for (int lane = 0; lane < size_min(lanes, count); lane++) {
        TRY(stream_wait(state->lanes[lane], state->event));
    }
    for (int64_t index = 0; index < count; index++) {
        Call call = call_at(product, index);
        int lane = lanes > 0 ? (int)(index % lanes) : 0;
        TRY(queue_call(state, lanes > 0 ? state->lanes[lane] : stream, lane, &call));
    }
    for (int lane = 0; lane < size_min(lanes, count); lane++) {
        TRY(event_record(state->event, state->lanes[lane]));
        TRY(stream_wait(stream, state->event));
    }
    return OK;
}

static Shape shape_of(const MatrixMultiply *product)
{
    bool single = product->precision == PRECISION_SINGLE;
    cublasComputeType_t arithmetic = product->tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                     : single      ? CUBLAS_COMPUTE_32F
                                                   : CUBLAS_COMPUTE_64F;
    return (Shape){single ? CUDA_R_32F : CUDA_R_64F, arithmetic, product->c.rows,
                   product->c.columns, product->a.columns};
}

static Call tile_at(const void *product, int64_t index)
{
    MatrixMultiply tile = multiply_tile(product, index);
    return (Call){shape_of(&tile), tile.adds, tile.a, tile.b, tile.c};
}

static Status multiply(Stream *stream, const MatrixMultiply *product)
{
    return spread(product->blas->state, stream, LANES, multiply_tile_count(product), tile_at,
                  product);
}

static View plane_of(Residues residues, int64_t plane)
{
    return (View){residues.data + plane * residues_plane_bytes(residues), residues.vectors,
                  residues.depth, residues.depth};
}

static Call plane_at(const void *argument, int64_t plane)
{
    const ResidueMultiply *product = argument;
    int64_t rows = product->left.vectors;
    int64_t columns = product->right.vectors;
    return (Call){{CUDA_R_8I, CUBLAS_COMPUTE_32I, rows, columns, product->left.depth},
                  false,
                  plane_of(product->left, plane),
                  plane_of(product->right, plane),
                  {product->sums + plane * rows * columns, rows, columns, columns}};
}

static Status multiply_residues(Stream *stream, const ResidueMultiply *product)
{
    return spread(product->blas->state, stream, LANES_FOR_BYTES, product->moduli, plane_at,
                  product);
}

void cuda_add_blas_kernels(DenseKernels *kernels)
{
    kernels->blas_open = open_blas;
    kernels->blas_close = close_blas;
    kernels->matrix_multiply = multiply;
    kernels->residue_multiply = multiply_residues;
}
