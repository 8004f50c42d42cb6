/* What reading and writing share: the lock, types, and moving a range of a column. */
#include "io/hdf5_internal.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_claimed;

/* What a program that uses HDF5 itself has set for this thread, put back on unlocking. */
static struct {
    H5E_auto2_t printer;
    void *printer_data;
} host;

void pgmb_hdf5_claim(void)
{
    is_claimed = true;
}

bool pgmb_hdf5_is_claimed(void)
{
    return is_claimed;
}

void pgmb_hdf5_lock(void)
{
    pthread_mutex_lock(&lock);
    /* These wait until now because starting HDF5 takes time, and most runs never need it. */
    if (is_claimed) {
        H5dont_atexit();
        H5PLset_loading_state(0);
    }
    H5Eget_auto2(H5E_DEFAULT, &host.printer, &host.printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void pgmb_hdf5_unlock(void)
{
    H5Eset_auto2(H5E_DEFAULT, host.printer, host.printer_data);
    H5Eclear2(H5E_DEFAULT);
    pthread_mutex_unlock(&lock);
}

size_t pgmb_hdf5_item_size(pgmb_hdf5_type type)
{
    if (type == PGMB_HDF5_U8)
        return sizeof(uint8_t);
    return type == PGMB_HDF5_U32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

hid_t pgmb_hdf5_native_type(pgmb_hdf5_type type)
{
    const hid_t types[] = {[PGMB_HDF5_U8] = H5T_NATIVE_UINT8,
                           [PGMB_HDF5_U32] = H5T_NATIVE_UINT32,
                           [PGMB_HDF5_U64] = H5T_NATIVE_UINT64,
                           [PGMB_HDF5_I64] = H5T_NATIVE_INT64,
                           [PGMB_HDF5_DOUBLE] = H5T_NATIVE_DOUBLE};
    return types[type];
}

hid_t pgmb_hdf5_access_list(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    /* Our files appear whole, by renaming, and many cluster file systems have no locks. */
    H5Pset_file_locking(access, false, true);
    return access;
}

void pgmb_hdf5_memory_name(char name[PGMB_HDF5_MEMORY_NAME_SIZE])
{
    /* HDF5 takes two files in memory with one name for the same file, and wants the name to be
     * free on disk. Nothing can exist below /dev/null. */
    static unsigned serial;
    snprintf(name, PGMB_HDF5_MEMORY_NAME_SIZE, "/dev/null/%u", serial++);
}

bool pgmb_hdf5_select(const pgmb_hdf5_column *column, size_t start, size_t count, hid_t *in_memory,
                      hid_t *in_file)
{
    hsize_t offset = start, length = count;
    *in_memory = H5Screate_simple(1, &length, NULL);
    *in_file = H5Dget_space(column->id);
    return H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, &offset, NULL, &length, NULL) >= 0;
}

bool pgmb_hdf5_close(pgmb_hdf5 *file)
{
    bool closed = file->id <= 0 || H5Fclose(file->id) >= 0;
    *file = (pgmb_hdf5){0};
    return closed;
}
