#include "io/matrices/h5_sparse.h"

#include "io/hdf5/h5_input.h"
#include "io/matrices/h5_array.h"

#include <strings.h>

typedef enum { ORDER_UNKNOWN, ORDER_CSR, ORDER_CSC } Order;

static const char *const ORDER_NAMES[] = {"", "csr", "csc"};

/* Attributes: AnnData's, h5sparse's, and what users of h5py take over from SciPy. */
static const char *const ORDER_ATTRIBUTES[] = {"encoding-type", "h5sparse_format", "format"};
static const char *const SHAPE_ATTRIBUTES[] = {"shape", "h5sparse_shape"};
static const char MATLAB_ROWS[] = "MATLAB_sparse";

/* Of a text such as csr, CSC or csr_matrix. */
static Order order_named(const char *text)
{
    for (Order order = ORDER_CSR; order <= ORDER_CSC; order++) {
        if (strncasecmp(text, ORDER_NAMES[order], 3) == 0 && (!text[3] || text[3] == '_')) {
            return order;
        }
    }
    return ORDER_UNKNOWN;
}

static Order split_name(const char *name, Path group)
{
    const char *colon = strrchr(name, ':');
    Order order = colon ? order_named(colon + 1) : ORDER_UNKNOWN;
    snprintf(group, sizeof(Path), "%.*s", (int)(order ? colon - name : (long)strlen(name)), name);
    return order;
}

static bool has_member(const H5File *h5, const char *group, const char *name)
{
    hid_t id = H5Gopen2(h5->id, group, H5P_DEFAULT);
    bool found = id >= 0 && H5Lexists(id, name, H5P_DEFAULT) > 0;
    H5Gclose(id);
    return found;
}

static bool is_of_matlab(const H5File *h5, const char *group)
{
    return h5_has_attribute(h5, group, MATLAB_ROWS) && has_member(h5, group, "jc");
}

bool h5_sparse_is_group(const H5File *h5, const char *name)
{
    Path group;
    split_name(name, group);
    return has_member(h5, group, "indptr") || is_of_matlab(h5, group);
}

H5SparsePart h5_sparse_part(const H5File *h5, const char *group, const char *dataset)
{
    static const char *const PARTS[] = {"indptr", "jc", "indices", "ir", "data", "shape"};
    for (int p = 0; p < COUNT_OF(PARTS); p++) {
        if (strcmp(dataset, PARTS[p]) == 0 && h5_sparse_is_group(h5, group)) {
            return p < 2 ? H5_SPARSE_POINTERS : H5_SPARSE_OTHER_PART;
        }
    }
    return H5_SPARSE_NO_PART;
}

static Status set_shape(const double sides[2], MatrixFile *file)
{
    for (int d = 0; d < 2; d++) {
        if (!(sides[d] >= 0 && sides[d] <= (double)SPARSE_ROW_LIMIT &&
              sides[d] == rint(sides[d]))) {
            return bad_input("its shape is not two whole numbers from 0 to 2^40");
        }
    }
    file->rows = (int64_t)sides[0];
    file->columns = (int64_t)sides[1];
    return OK;
}

static Status read_shape(H5File *h5, const char *group, MatrixFile *file)
{
    double sides[2] = {NAN, NAN};
    for (int a = 0; a < COUNT_OF(SHAPE_ATTRIBUTES); a++) {
        if (h5_find_numbers(h5, group, SHAPE_ATTRIBUTES[a], 2, sides) > 0) {
            return set_shape(sides, file);
        }
    }
    if (!has_member(h5, group, "shape")) {
        return bad_input("has no shape; give it an attribute 'shape', with its rows and columns");
    }
    H5Table table = {.rows = 2, .columns = 1, .type = H5T_NATIVE_DOUBLE};
    snprintf(table.name, sizeof table.name, "%.*s/shape", H5_NAME_BYTES - 7, group);
    h5_read_table(h5, &table, (Range){0, 2}, sides);
    return set_shape(sides, file);
}

/* `order` starts as what the user said. All that speak must agree. */
static Status read_order(H5File *h5, const char *group, Order *order)
{
    for (int a = 0; a < COUNT_OF(ORDER_ATTRIBUTES); a++) {
        if (!h5_has_attribute(h5, group, ORDER_ATTRIBUTES[a])) {
            continue;
        }
        char text[64] = "";
        h5_read_text(h5, group, ORDER_ATTRIBUTES[a], text, sizeof text);
        Order stated = order_named(text);
        if (!stated || (*order && *order != stated)) {
            return bad_input("its %s is '%s', not %s", ORDER_ATTRIBUTES[a], text,
                             *order ? ORDER_NAMES[*order] : "csr or csc");
        }
        *order = stated;
    }
    return OK;
}

static int64_t count_lines(const MatrixFile *file)
{
    return ((const SparseArrays *)file->state)->shapes[ARRAY_MAJOR].length - 1;
}

/* Unless the matrix is square, the length of indptr shows the order. */
static Status describe_layout(H5File *h5, const char *group, Order order, MatrixFile *file)
{
    TRY(read_shape(h5, group, file));
    TRY(read_order(h5, group, &order));
    if (!order && file->rows == file->columns) {
        return bad_input("does not say whether it is CSR or CSC, and one is the other's "
                         "transpose; name it as FILE:%s:csr or FILE:%s:csc",
                         group, group);
    }
    file->by_columns = order ? order == ORDER_CSC : count_lines(file) == file->columns;
    return OK;
}

static Status describe_scipy(H5File *h5, const char *group, Order order, MatrixFile *file)
{
    TRY(h5_array_describe(h5, group, "indptr", ARRAY_MAJOR, file));
    TRY(h5_array_describe(h5, group, "indices", ARRAY_MINOR, file));
    TRY(h5_array_describe(h5, group, "data", ARRAY_VALUES, file));
    return status_at(describe_layout(h5, group, order, file), "%s", group);
}

/* A matrix of zeros may have only its jc. */
static Status describe_matlab(H5File *h5, const char *group, Order order, MatrixFile *file)
{
    if (order == ORDER_CSR) {
        return bad_input("%s: is MATLAB's, and so csc, not csr", group);
    }
    TRY(h5_array_describe(h5, group, "jc", ARRAY_MAJOR, file));
    if (has_member(h5, group, "ir") || has_member(h5, group, "data")) {
        TRY(h5_array_describe(h5, group, "ir", ARRAY_MINOR, file));
        TRY(h5_array_describe(h5, group, "data", ARRAY_VALUES, file));
    }
    file->by_columns = true;
    double sides[] = {h5_find_number(h5, group, MATLAB_ROWS), (double)count_lines(file)};
    return status_at(set_shape(sides, file), "%s", group);
}

Status h5_sparse_describe(H5File *h5, MatrixFile *file)
{
    TRY(host_allocate(1, sizeof(H5Arrays), &file->state));
    *(SparseArrays *)file->state = (SparseArrays){.reader = &H5_ARRAY_READER,
                                                  .layout = SPARSE_COMPRESSED,
                                                  .block_rows = 1,
                                                  .block_columns = 1};
    file->is_sparse = true;
    Path group;
    Order order = split_name(file->dataset, group);
    return is_of_matlab(h5, group) ? describe_matlab(h5, group, order, file)
                                   : describe_scipy(h5, group, order, file);
}
