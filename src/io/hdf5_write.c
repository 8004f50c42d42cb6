#include "io/hdf5_internal.h"

#include "io/sink.h"

#include <errno.h>
#include <string.h>

/* HDF5 leaves the cause of a failed write in errno, which each function here clears first. */
static pgmb_status fail_write(const char *file_name, pgmb_error *err)
{
    return pgmb_fail_at(err, file_name, 0, "cannot write: %s",
                        errno ? strerror(errno) : "HDF5 failed");
}

/* Where the file in memory that is being closed goes, if anywhere. The lock guards it. */
static struct {
    pgmb_sink *sink;
    size_t size;
} delivery;

/* HDF5 calls this to free a file in memory, which only then is complete. H5Fget_file_image would
 * copy it sooner, but in HDF5 1.10 it spoils the superblock's checksum. */
static herr_t deliver_image(void *image, H5FD_file_image_op_t operation, void *context)
{
    (void)context;
    if (delivery.sink && operation == H5FD_FILE_IMAGE_OP_FILE_CLOSE)
        pgmb_sink_write(delivery.sink, image, delivery.size);
    return H5free_memory(image);
}

pgmb_status pgmb_hdf5_create(pgmb_hdf5 *file, const char *path, const char *name, pgmb_error *err)
{
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    hid_t access = pgmb_hdf5_access_list();
    /* The oldest layout that has checksums on its metadata. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    /* Writers bring whole chunks, which a cache would only copy. */
    H5Pset_cache(access, 0, 0, 0, 0);
    /* The system writes aligned blocks in two thirds of the time. */
    H5Pset_alignment(access, PGMB_HDF5_BLOCK_BYTES, PGMB_HDF5_BLOCK_BYTES);
    char memory_name[PGMB_HDF5_MEMORY_NAME_SIZE];
    if (!path) {
        H5Pset_fapl_core(access, PGMB_HDF5_MEMORY_INCREMENT, false);
        H5Pset_file_image_callbacks(access,
                                    &(H5FD_file_image_callbacks_t){.image_free = deliver_image});
        pgmb_hdf5_memory_name(memory_name);
    }
    errno = 0;
    *file =
        (pgmb_hdf5){H5Fcreate(path ? path : memory_name, H5F_ACC_TRUNC, creation, access), name};
    pgmb_status status = file->id < 0 ? fail_write(name, err) : PGMB_OK;
    H5Pclose(access);
    H5Pclose(creation);
    return status;
}

pgmb_status pgmb_hdf5_to_sink(pgmb_hdf5 *file, pgmb_sink *sink, pgmb_error *err)
{
    ssize_t size =
        H5Fflush(file->id, H5F_SCOPE_LOCAL) < 0 ? -1 : H5Fget_file_image(file->id, NULL, 0);
    if (size < 0)
        return pgmb_fail_memory(err);
    delivery.sink = sink;
    delivery.size = (size_t)size;
    bool is_closed = pgmb_hdf5_close(file);
    delivery.sink = NULL;
    if (!is_closed)
        return pgmb_fail_memory(err);
    return pgmb_sink_check(sink, err);
}

/* HDF5 can create them itself, but then stamps them with the time. */
static bool create_groups(const pgmb_hdf5 *file, char *path)
{
    bool created = true;
    for (char *slash = strchr(path + 1, '/'); slash && created; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!pgmb_hdf5_has(file, path)) {
            hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
            H5Pset_obj_track_times(creation, false);
            created = H5Gclose(H5Gcreate2(file->id, path, H5P_DEFAULT, creation, H5P_DEFAULT)) >= 0;
            H5Pclose(creation);
        }
        *slash = '/';
    }
    return created;
}

pgmb_status pgmb_hdf5_create_column(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                                    size_t length, size_t chunk_length, pgmb_hdf5_column *column,
                                    pgmb_error *err)
{
    *column = pgmb_hdf5_name_column(file, path, type);
    column->length = length;
    hsize_t extent = length, chunk = chunk_length, unlimited = H5S_UNLIMITED;
    hid_t space = H5Screate_simple(1, &extent, chunk ? &unlimited : NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    if (chunk)
        H5Pset_chunk(creation, 1, &chunk);
    errno = 0;
    if (create_groups(file, column->path))
        column->id = H5Dcreate2(file->id, path, pgmb_hdf5_native_type(type), space, H5P_DEFAULT,
                                creation, H5P_DEFAULT);
    pgmb_status status = column->id <= 0 ? fail_write(file->name, err) : PGMB_OK;
    H5Pclose(creation);
    H5Sclose(space);
    return status;
}

pgmb_status pgmb_hdf5_write(pgmb_hdf5_column *column, size_t start, size_t count, const void *items,
                            pgmb_error *err)
{
    if (count == 0)
        return PGMB_OK;
    errno = 0;
    if (start + count > column->length) {
        if (H5Dset_extent(column->id, &(hsize_t){start + count}) < 0)
            return fail_write(column->file_name, err);
        column->length = start + count;
    }
    hid_t in_memory, in_file;
    bool written = pgmb_hdf5_select(column, start, count, &in_memory, &in_file) &&
                   H5Dwrite(column->id, pgmb_hdf5_native_type(column->type), in_memory, in_file,
                            H5P_DEFAULT, items) >= 0;
    pgmb_status status = written ? PGMB_OK : fail_write(column->file_name, err);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return status;
}

pgmb_status pgmb_hdf5_write_all(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                                const void *items, size_t count, pgmb_error *err)
{
    pgmb_hdf5_column column;
    PGMB_TRY(pgmb_hdf5_create_column(file, path, type, count, 0, &column, err));
    PGMB_TRY(pgmb_hdf5_write(&column, 0, count, items, err));
    return H5Dclose(column.id) < 0 ? fail_write(file->name, err) : PGMB_OK;
}

static pgmb_status set_attribute(const pgmb_hdf5 *file, const char *name, hid_t type,
                                 const void *value, pgmb_error *err)
{
    hid_t space = H5Screate(H5S_SCALAR);
    errno = 0;
    hid_t attribute = H5Acreate2(file->id, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    pgmb_status status =
        H5Awrite(attribute, type, value) < 0 ? fail_write(file->name, err) : PGMB_OK;
    H5Aclose(attribute);
    H5Sclose(space);
    return status;
}

pgmb_status pgmb_hdf5_set_text_attribute(const pgmb_hdf5 *file, const char *name, const char *text,
                                         pgmb_error *err)
{
    /* Of variable length, which h5py reads as a str. */
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    pgmb_status status = set_attribute(file, name, type, &text, err);
    H5Tclose(type);
    return status;
}

pgmb_status pgmb_hdf5_set_label(const pgmb_hdf5 *file, const char *name, const char *text,
                                pgmb_error *err)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    pgmb_status status = set_attribute(file, name, type, text, err);
    H5Tclose(type);
    return status;
}

pgmb_status pgmb_hdf5_set_integer_attribute(const pgmb_hdf5 *file, const char *name, int64_t value,
                                            pgmb_error *err)
{
    return set_attribute(file, name, H5T_NATIVE_INT64, &value, err);
}
