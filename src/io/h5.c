#include "io/h5.h"

#include "base/path.h"
#include "comm/world_mpi.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* MPI-IO counts bytes in `int`; this keeps each call under 1 GiB. */
static const int64_t ROWS_PER_CALL = 1 << 25;

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *text)
{
    if (depth == 0) {
        snprintf(text, 256, "%s", error->desc);
    }
    return 0;
}

/* Passes an HDF5 call's result through, and keeps the error if it is the first. */
static hid_t checked(H5File *file, hid_t result, const char *what)
{
    if (result < 0 && !file->status) {
        char cause[256] = "no cause given";
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
        file->status = file->world ? failure("cannot write %s: %s", what, cause)
                                   : bad_input("cannot read %s: %s", what, cause);
    }
    return result;
}

static void refuse(H5File *file, Status status)
{
    file->status = status_first(file->status, status);
}

/* Without the times of creation, equal contents make equal files. */
static hid_t timeless(H5File *file, hid_t class)
{
    hid_t list = checked(file, H5Pcreate(class), "its properties");
    checked(file, H5Pset_obj_track_times(list, false), "its properties");
    return list;
}

Status h5_create(World *world, const char *path, H5File *file)
{
    *file = (H5File){.world = world, .path = path};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t creation = timeless(file, H5P_FILE_CREATE);
    hid_t access = checked(file, H5Pcreate(H5P_FILE_ACCESS), "the file");
    checked(file, H5Pset_fapl_mpio(access, world->links->all, MPI_INFO_NULL), "the file");
    file->id = checked(file, H5Fcreate(path, H5F_ACC_TRUNC, creation, access), "the file");
    H5Pclose(access);
    H5Pclose(creation);
    if (strchr(path, ':')) {
        file->status = status_at(file->status, "some MPI libraries take no ':' in a path");
    }
    return world_agree(world, file->status);
}

Status h5_open(const char *path, H5File *file)
{
    *file = (H5File){0};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = checked(file, H5Pcreate(H5P_FILE_ACCESS), "the file");
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 12, 0))
    /* Parallel file systems often have no locks, and a reader needs none. */
    checked(file, H5Pset_file_locking(access, false, true), "the file");
#endif
    file->id = checked(file, H5Fopen(path, H5F_ACC_RDONLY, access), "it as HDF5");
    H5Pclose(access);
    return file->status;
}

Status h5_close(H5File *file)
{
    if (file->world) {
        /* Closing writes too, and HDF5 does not survive a failed close: give the room back. */
        file->status = world_agree(file->world, file->status);
        if (file->status && truncate(file->path, 0) != 0) {
            refuse(file, path_failure(file->path, "empty"));
        }
        refuse(file, world_barrier(file->world));
        checked(file, H5Fflush(file->id, H5F_SCOPE_GLOBAL), "the file");
    }
    checked(file, H5Fclose(file->id), "the file");
    return file->world ? world_agree(file->world, file->status) : file->status;
}

bool h5_has(const H5File *file, const char *name)
{
    return H5Lexists(file->id, name, H5P_DEFAULT) > 0;
}

void h5_create_group(H5File *file, const char *name)
{
    hid_t creation = timeless(file, H5P_GROUP_CREATE);
    hid_t group =
        checked(file, H5Gcreate2(file->id, name, H5P_DEFAULT, creation, H5P_DEFAULT), name);
    checked(file, H5Gclose(group), name);
    H5Pclose(creation);
}

void h5_write_attribute(H5File *file, const char *group, const char *name, hid_t type, int count,
                        const void *values)
{
    hsize_t length = (hsize_t)count;
    hid_t space = count ? H5Screate_simple(1, &length, NULL) : H5Screate(H5S_SCALAR);
    hid_t attribute = checked(file,
                              H5Acreate_by_name(file->id, group, name, type, space, H5P_DEFAULT,
                                                H5P_DEFAULT, H5P_DEFAULT),
                              name);
    checked(file, H5Awrite(attribute, type, values), name);
    checked(file, H5Aclose(attribute), name);
    H5Sclose(space);
}

static hid_t text_type(H5File *file, size_t bytes)
{
    hid_t type = checked(file, H5Tcopy(H5T_C_S1), "text");
    checked(file, H5Tset_size(type, bytes), "text");
    return type;
}

void h5_write_text(H5File *file, const char *group, const char *name, const char *text)
{
    hid_t type = text_type(file, strlen(text) + 1);
    h5_write_attribute(file, group, name, type, 0, text);
    H5Tclose(type);
}

void h5_read_attribute(H5File *file, const char *group, const char *name, hid_t type, int count,
                       void *values)
{
    hid_t attribute =
        checked(file, H5Aopen_by_name(file->id, group, name, H5P_DEFAULT, H5P_DEFAULT), name);
    hid_t space = checked(file, H5Aget_space(attribute), name);
    if (H5Sget_simple_extent_npoints(space) == count) {
        checked(file, H5Aread(attribute, type, values), name);
    } else {
        refuse(file, bad_input("%s/%s should have %d value(s)", group, name, count));
    }
    H5Sclose(space);
    H5Aclose(attribute);
}

/* Tools that edit a file, h5py among them, write text of variable length. */
void h5_read_text(H5File *file, const char *group, const char *name, char *text, size_t bytes)
{
    hid_t attribute =
        checked(file, H5Aopen_by_name(file->id, group, name, H5P_DEFAULT, H5P_DEFAULT), name);
    hid_t stored = checked(file, H5Aget_type(attribute), name);
    if (H5Tis_variable_str(stored) > 0) {
        char *found = NULL;
        h5_read_attribute(file, group, name, stored, 1, &found);
        snprintf(text, bytes, "%s", found ? found : "");
        H5free_memory(found);
    } else {
        hid_t type = text_type(file, bytes);
        h5_read_attribute(file, group, name, type, 1, text);
        H5Tclose(type);
    }
    H5Tclose(stored);
    H5Aclose(attribute);
}

/* Each rank moves its own run of rows, independently: a collective write that fails on one rank
 * leaves the others waiting, and large contiguous runs gain nothing from being gathered. */
static void move_rows(H5File *file, const H5Table *table, hid_t dataset, Range rows, char *data)
{
    for (int64_t done = 0; done < rows.count && !file->status; done += ROWS_PER_CALL) {
        hsize_t start[2] = {(hsize_t)(rows.first + done), 0};
        hsize_t extent[2] = {(hsize_t)size_min(ROWS_PER_CALL, rows.count - done),
                             (hsize_t)table->columns};
        char *piece = data + done * table->columns * (int64_t)H5Tget_size(table->type);
        hid_t in_memory =
            checked(file, H5Screate_simple(table->columns > 1 ? 2 : 1, extent, NULL), table->name);
        hid_t in_file = checked(file, H5Dget_space(dataset), table->name);
        checked(file, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, extent, NULL),
                table->name);
        checked(file,
                file->world ? H5Dwrite(dataset, table->type, in_memory, in_file, H5P_DEFAULT, piece)
                            : H5Dread(dataset, table->type, in_memory, in_file, H5P_DEFAULT, piece),
                table->name);
        H5Sclose(in_file);
        H5Sclose(in_memory);
    }
}

void h5_write_table(H5File *file, const H5Table *table, hid_t stored_type, Range rows,
                    const void *data)
{
    hsize_t extent[2] = {(hsize_t)table->rows, (hsize_t)table->columns};
    hid_t space = H5Screate_simple(table->columns > 1 ? 2 : 1, extent, NULL);
    hid_t creation = timeless(file, H5P_DATASET_CREATE);
    checked(file, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), table->name);
    hid_t dataset = checked(
        file,
        H5Dcreate2(file->id, table->name, stored_type, space, H5P_DEFAULT, creation, H5P_DEFAULT),
        table->name);

    move_rows(file, table, dataset, rows, (char *)data);
    checked(file, H5Dclose(dataset), table->name);
    H5Pclose(creation);
    H5Sclose(space);
}

void h5_read_table(H5File *file, const H5Table *table, Range rows, void *data)
{
    hid_t dataset = checked(file, H5Dopen2(file->id, table->name, H5P_DEFAULT), table->name);
    hid_t space = checked(file, H5Dget_space(dataset), table->name);
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    if (dimensions != (table->columns > 1 ? 2 : 1) || extent[0] != (hsize_t)table->rows ||
        extent[1] != (hsize_t)table->columns) {
        refuse(file, bad_input("%s does not have the %" PRId64 " by %d values that the header "
                               "calls for",
                               table->name, table->rows, table->columns));
    } else {
        move_rows(file, table, dataset, rows, data);
    }
    H5Sclose(space);
    H5Dclose(dataset);
}
