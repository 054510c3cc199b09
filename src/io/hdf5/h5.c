#include "io/hdf5/h5.h"

#include "comm/world_mpi.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *text)
{
    if (depth == 0) {
        snprintf(text, 256, "%s", error->desc);
    }
    return 0;
}

hid_t h5_checked(H5File *file, hid_t result, const char *what)
{
    if (result < 0 && !file->status) {
        int error = errno; /* MPI-IO does not pass on why a write failed */
        bool writes = file->mode == H5_LAYING_OUT || file->mode == H5_WRITING;
        char cause[256] = "no cause given";
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
        if (writes && (error == ENOSPC || error == EDQUOT || error == EFBIG)) {
            snprintf(cause, sizeof cause, "%s", strerror(error));
        } else if (strcmp(cause, "file write failed") == 0) {
            snprintf(cause, sizeof cause, "only a part was written; the disk may be full");
        }
        file->status =
            file->mode == H5_READING
                ? bad_input("cannot read %s: %s", what, cause)
                : failure("cannot %s %s: %s", writes ? "write" : "read back", what, cause);
    }
    return result;
}

void h5_refuse(H5File *file, Status status)
{
    file->status = status_first(file->status, status);
}

void h5_refuse_as_changed(H5File *file, const char *what)
{
    h5_refuse(
        file,
        failure("cannot write %s: it reads back changed; the disk may be full or failing", what));
}

void h5_compare(H5File *file, const char *what, const void *found, const void *written,
                size_t bytes)
{
    if (memcmp(found, written, bytes) != 0) {
        h5_refuse_as_changed(file, what);
    }
}

/* Without the times of creation, equal contents make equal files. */
hid_t h5_timeless_properties(H5File *file, hid_t kind)
{
    hid_t list = h5_checked(file, H5Pcreate(kind), "its properties");
    h5_checked(file, H5Pset_obj_track_times(list, false), "its properties");
    return list;
}

bool h5_recognise(const unsigned char *head, size_t bytes)
{
    for (size_t at = 0; at + 8 <= bytes; at = at ? 2 * at : 512) { /* after any user block */
        if (memcmp(head + at, "\x89HDF\r\n\x1a\n", 8) == 0) {
            return true;
        }
    }
    return false;
}

static hid_t begin(H5Mode mode, H5File *file)
{
    *file = (H5File){.mode = mode};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
    hid_t access = h5_checked(file, H5Pcreate(H5P_FILE_ACCESS), "the file");
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 12, 0))
    /* Parallel file systems often have no locks, and neither a reader nor a draft needs one. */
    h5_checked(file, H5Pset_file_locking(access, false, true), "the file");
#endif
    return access;
}

Status h5_create(const char *path, int64_t user_block_bytes, H5File *file)
{
    hid_t access = begin(H5_LAYING_OUT, file);
    hid_t creation = h5_timeless_properties(file, H5P_FILE_CREATE);
    h5_checked(file, H5Pset_userblock(creation, (hsize_t)user_block_bytes), "the file");
    file->id = h5_checked(file, H5Fcreate(path, H5F_ACC_TRUNC, creation, access), "the file");
    H5Pclose(creation);
    H5Pclose(access);
    return file->status;
}

Status h5_open_to_write(World *world, const char *path, H5File *file)
{
    hid_t access = begin(H5_WRITING, file);
    file->world = world;
    h5_checked(file, H5Pset_fapl_mpio(access, world->links->all, MPI_INFO_NULL), "the file");
    file->id = h5_checked(file, H5Fopen(path, H5F_ACC_RDWR, access), "the file");
    H5Pclose(access);
    if (strchr(path, ':')) {
        file->status = status_at(file->status, "some MPI libraries take no ':' in a path");
    }
    return world_agree(world, file->status);
}

Status h5_open(H5Mode mode, const char *path, H5File *file)
{
    hid_t access = begin(mode, file);
    file->id = h5_checked(file, H5Fopen(path, H5F_ACC_RDONLY, access), "it as HDF5");
    H5Pclose(access);
    return file->status;
}

Status h5_open_to_check(World *world, const char *path, H5File *file)
{
    Status own = h5_open(H5_CHECKING, path, file);
    bool is_open = !own;
    Status status = world_agree(world, own);
    if (status && is_open) {
        H5Fclose(file->id);
    }
    file->world = world;
    return status;
}

Status h5_close(H5File *file)
{
    h5_checked(file, H5Fclose(file->id), "the file");
    return file->status;
}

bool h5_has(const H5File *file, const char *name)
{
    return H5Lexists(file->id, name, H5P_DEFAULT) > 0;
}

bool h5_has_attribute(const H5File *file, const char *group, const char *name)
{
    return H5Aexists_by_name(file->id, group, name, H5P_DEFAULT) > 0;
}

void h5_create_group(H5File *file, const char *name)
{
    if (file->mode != H5_LAYING_OUT) {
        return;
    }
    hid_t creation = h5_timeless_properties(file, H5P_GROUP_CREATE);
    hid_t group =
        h5_checked(file, H5Gcreate2(file->id, name, H5P_DEFAULT, creation, H5P_DEFAULT), name);
    h5_checked(file, H5Gclose(group), name);
    H5Pclose(creation);
}

static void check_attribute(H5File *file, const char *group, const char *name, hid_t type,
                            int count, const void *values)
{
    char *found = NULL;
    size_t bytes = (size_t)count * H5Tget_size(type);
    h5_refuse(file, ALLOCATE(found, (int64_t)bytes));
    if (found) {
        h5_read_attribute(file, group, name, type, count, found);
        h5_compare(file, name, found, values, bytes);
    }
    free(found);
}

void h5_write_attribute(H5File *file, const char *group, const char *name, hid_t type, int count,
                        const void *values)
{
    if (file->mode == H5_CHECKING_LAYOUT) {
        check_attribute(file, group, name, type, count ? count : 1, values);
    }
    if (file->mode != H5_LAYING_OUT) {
        return;
    }
    hsize_t length = (hsize_t)count;
    hid_t space = count ? H5Screate_simple(1, &length, NULL) : H5Screate(H5S_SCALAR);
    hid_t attribute = h5_checked(file,
                                 H5Acreate_by_name(file->id, group, name, type, space, H5P_DEFAULT,
                                                   H5P_DEFAULT, H5P_DEFAULT),
                                 name);
    h5_checked(file, H5Awrite(attribute, type, values), name);
    h5_checked(file, H5Aclose(attribute), name);
    H5Sclose(space);
}

static hid_t text_type(H5File *file, size_t bytes)
{
    hid_t type = h5_checked(file, H5Tcopy(H5T_C_S1), "text");
    h5_checked(file, H5Tset_size(type, bytes), "text");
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
        h5_checked(file, H5Aopen_by_name(file->id, group, name, H5P_DEFAULT, H5P_DEFAULT), name);
    hid_t space = h5_checked(file, H5Aget_space(attribute), name);
    if (H5Sget_simple_extent_npoints(space) == count) {
        h5_checked(file, H5Aread(attribute, type, values), name);
    } else {
        h5_refuse(file, bad_input("%s/%s should have %d value(s)", group, name, count));
    }
    H5Sclose(space);
    H5Aclose(attribute);
}

/* Tools that edit a file, h5py among them, write text of variable length. */
void h5_read_text(H5File *file, const char *group, const char *name, char *text, size_t bytes)
{
    hid_t attribute =
        h5_checked(file, H5Aopen_by_name(file->id, group, name, H5P_DEFAULT, H5P_DEFAULT), name);
    hid_t stored = h5_checked(file, H5Aget_type(attribute), name);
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

void h5_write_version(H5File *file, int version)
{
    h5_write_attribute(file, "Slabwise", "FormatVersion", H5T_NATIVE_INT, 0, &version);
}

Status h5_check_version(H5File *file, int newest)
{
    int version = 0;
    h5_read_attribute(file, "Slabwise", "FormatVersion", H5T_NATIVE_INT, 1, &version);
    if (version > newest) {
        return bad_input("has format version %d, from a newer slabwise; this one reads up to %d",
                         version, newest);
    }
    return OK;
}
