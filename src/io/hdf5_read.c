#include "io/hdf5_internal.h"

#include "base/array.h"
#include "io/source.h"

#include <limits.h>
#include <string.h>

enum {
    /* HDF5 inflates a whole chunk to read any of it. */
    LARGEST_CHUNK_BYTES = 256 << 20,
    /* For each dataset. A chunk that does not fit is inflated again for every range in it. */
    CHUNK_CACHE_BYTES = 16 << 20,
    CHUNK_CACHE_SLOTS = 7,
    LONGEST_ATTRIBUTE_BYTES = 1 << 20
};

pgmb_status pgmb_hdf5_open(pgmb_hdf5 *file, const pgmb_source *source, pgmb_error *err)
{
    *file = (pgmb_hdf5){.name = source->name};
    if (!pgmb_source_is_hdf5(source))
        return pgmb_fail_at(err, source->name, 0, "this is not an HDF5 file");
    hid_t access = pgmb_hdf5_access_list();
    H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1);
    if (source->path) {
        /* HDF5 will not open a file twice through one driver with different settings, and the host
         * may have it open too. With nothing to log, this driver reads as the default one does. */
        H5Pset_fapl_log(access, NULL, 0, 0);
        file->id = H5Fopen(source->path, H5F_ACC_RDONLY, access);
    } else if (H5Pset_fapl_core(access, PGMB_HDF5_MEMORY_INCREMENT, false) >= 0 &&
               H5Pset_file_image(access, (void *)source->bytes, source->size) >= 0) {
        char name[PGMB_HDF5_MEMORY_NAME_SIZE];
        pgmb_hdf5_memory_name(name);
        file->id = H5Fopen(name, H5F_ACC_RDONLY, access);
    }
    H5Pclose(access);
    if (file->id <= 0)
        return pgmb_fail_at(err, source->name, 0,
                            "the HDF5 file is damaged, cut short, or too new for HDF5 %d.%d",
                            H5_VERS_MAJOR, H5_VERS_MINOR);
    return PGMB_OK;
}

/* The type of the link at the path, or of the first on the way there that is not a hard link. */
static H5L_type_t link_type(const pgmb_hdf5 *file, const char *path)
{
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof prefix)
        return H5L_TYPE_ERROR;
    H5L_info_t link = {.type = H5L_TYPE_HARD};
    for (size_t i = 1; i <= length && link.type == H5L_TYPE_HARD; i++) {
        if (path[i] != '/' && i < length)
            continue;
        snprintf(prefix, i + 1, "%s", path);
        if (H5Lexists(file->id, prefix, H5P_DEFAULT) <= 0 ||
            H5Lget_info(file->id, prefix, &link, H5P_DEFAULT) < 0)
            return H5L_TYPE_ERROR;
    }
    return link.type;
}

bool pgmb_hdf5_has(const pgmb_hdf5 *file, const char *path)
{
    return link_type(file, path) != H5L_TYPE_ERROR;
}

/* Each of these returns what is wrong with the dataset, or NULL. */
static const char *storage_fault(hid_t creation)
{
    H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_LAYOUT_ERROR)
        return "is damaged";
    if (layout == H5D_VIRTUAL || H5Pget_external_count(creation) != 0)
        return "keeps its data in other files, which are never opened";
    hsize_t chunk_length;
    if (layout == H5D_CHUNKED && (H5Pget_chunk(creation, 1, &chunk_length) != 1 ||
                                  chunk_length > LARGEST_CHUNK_BYTES / sizeof(double)))
        return "must have one dimension, in chunks of at most 2^25 items";
    for (int i = H5Pget_nfilters(creation); i-- > 0;) {
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL);
        if (filter != H5Z_FILTER_DEFLATE && filter != H5Z_FILTER_SHUFFLE &&
            filter != H5Z_FILTER_FLETCHER32)
            return "uses a filter other than gzip, shuffle and fletcher32";
    }
    return NULL;
}

/* HDF5's conversions trust the bit fields that a file describes, so only standard types pass. */
static bool is_standard_number(hid_t stored, bool may_be_real)
{
    const hid_t integers[] = {H5T_STD_U8LE,  H5T_STD_I8LE,  H5T_STD_U16LE, H5T_STD_I16LE,
                              H5T_STD_U32LE, H5T_STD_I32LE, H5T_STD_U64LE, H5T_STD_I64LE,
                              H5T_STD_U8BE,  H5T_STD_I8BE,  H5T_STD_U16BE, H5T_STD_I16BE,
                              H5T_STD_U32BE, H5T_STD_I32BE, H5T_STD_U64BE, H5T_STD_I64BE};
    const hid_t reals[] = {H5T_IEEE_F64LE, H5T_IEEE_F32LE, H5T_IEEE_F64BE, H5T_IEEE_F32BE};
    for (size_t i = 0; may_be_real && i < PGMB_COUNT(reals); i++)
        if (H5Tequal(stored, reals[i]) > 0)
            return true;
    for (size_t i = 0; i < PGMB_COUNT(integers); i++)
        if (H5Tequal(stored, integers[i]) > 0)
            return true;
    return false;
}

static const char *shape_fault(pgmb_hdf5_column *column)
{
    hid_t space = H5Dget_space(column->id);
    hsize_t length = 0;
    bool is_flat = H5Sget_simple_extent_ndims(space) == 1 &&
                   H5Sget_simple_extent_dims(space, &length, NULL) == 1;
    H5Sclose(space);
    if (!is_flat)
        return "must have one dimension";
    column->length = length;

    /* NumPy makes an empty list an array of doubles. */
    bool may_be_real = column->type == PGMB_HDF5_DOUBLE || length == 0;
    hid_t stored = H5Dget_type(column->id);
    bool fits = is_standard_number(stored, may_be_real);
    H5Tclose(stored);
    if (!fits)
        return may_be_real ? "must hold numbers" : "must hold integers";
    return NULL;
}

pgmb_status pgmb_hdf5_open_column(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                                  pgmb_hdf5_column *column, pgmb_error *err)
{
    *column = pgmb_hdf5_name_column(file, path, type);
    H5L_type_t link = link_type(file, path);
    if (link == H5L_TYPE_ERROR)
        return pgmb_hdf5_fail(column, "is missing", err);
    if (link != H5L_TYPE_HARD)
        return pgmb_hdf5_fail(column, "is a soft or external link, which is never followed", err);
    column->id = H5Dopen2(file->id, path, H5P_DEFAULT);
    if (column->id < 0)
        return pgmb_hdf5_fail(column, "is not a readable dataset", err);

    /* Storage comes first: asking a virtual dataset for its shape opens its files. */
    hid_t creation = H5Dget_create_plist(column->id);
    const char *fault = storage_fault(creation);
    H5Pclose(creation);
    if (!fault)
        fault = shape_fault(column);
    return fault ? pgmb_hdf5_fail(column, fault, err) : PGMB_OK;
}

size_t pgmb_hdf5_address(const pgmb_hdf5_column *column, size_t file_size)
{
    hid_t stored = H5Dget_type(column->id);
    bool is_native = H5Tequal(stored, pgmb_hdf5_native_type(column->type)) > 0;
    H5Tclose(stored);
    haddr_t address = H5Dget_offset(column->id);
    bool fits = address <= file_size &&
                column->length <= (file_size - address) / pgmb_hdf5_item_size(column->type);
    return is_native && fits ? address : 0;
}

/* By default HDF5 clamps an integer that does not fit. */
static H5T_conv_ret_t refuse_clamping(H5T_conv_except_t exception, hid_t from, hid_t to,
                                      void *source, void *destination, void *clamped)
{
    (void)from, (void)to, (void)source, (void)destination;
    if (exception != H5T_CONV_EXCEPT_RANGE_HI && exception != H5T_CONV_EXCEPT_RANGE_LOW)
        return H5T_CONV_UNHANDLED;
    *(bool *)clamped = true;
    return H5T_CONV_ABORT;
}

pgmb_status pgmb_hdf5_read(const pgmb_hdf5_column *column, size_t start, size_t count, void *items,
                           pgmb_error *err)
{
    if (start > column->length || count > column->length - start)
        return pgmb_hdf5_fail(column, "is too short", err);
    if (count == 0)
        return PGMB_OK;
    bool clamped = false;
    hid_t in_memory, in_file, transfer = H5Pcreate(H5P_DATASET_XFER);
    bool read = pgmb_hdf5_select(column, start, count, &in_memory, &in_file) &&
                (column->type == PGMB_HDF5_DOUBLE ||
                 H5Pset_type_conv_cb(transfer, refuse_clamping, &clamped) >= 0) &&
                H5Dread(column->id, pgmb_hdf5_native_type(column->type), in_memory, in_file,
                        transfer, items) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Pclose(transfer);
    if (clamped)
        return pgmb_hdf5_fail(column, "holds a number that is negative or too large", err);
    return read ? PGMB_OK : pgmb_hdf5_fail(column, "is damaged", err);
}

pgmb_status pgmb_hdf5_read_all(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                               size_t most, pgmb_arena *arena, void *items_pointer, size_t *count,
                               pgmb_error *err)
{
    pgmb_hdf5_column column;
    PGMB_TRY(pgmb_hdf5_open_column(file, path, type, &column, err));
    if (column.length > most)
        return pgmb_fail_at(err, file->name, 0, "%s: has %zu items, but the limit is %zu", path,
                            column.length, most);
    void *items = pgmb_arena_alloc(arena, column.length, pgmb_hdf5_item_size(type));
    if (!items)
        return pgmb_fail_memory(err);
    PGMB_TRY(pgmb_hdf5_read(&column, 0, column.length, items, err));
    H5Dclose(column.id);
    memcpy(items_pointer, &items, sizeof items);
    *count = column.length;
    return PGMB_OK;
}

/* Negative unless the attribute exists and holds a single item. */
static hid_t open_attribute(const pgmb_hdf5 *file, const char *name)
{
    if (H5Aexists(file->id, name) <= 0)
        return H5I_INVALID_HID;
    hid_t attribute = H5Aopen(file->id, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool is_single = H5Sget_simple_extent_npoints(space) == 1;
    H5Sclose(space);
    if (is_single)
        return attribute;
    H5Aclose(attribute);
    return H5I_INVALID_HID;
}

static const char *read_text(hid_t attribute, hid_t stored, pgmb_arena *arena)
{
    if (H5Tget_class(stored) != H5T_STRING)
        return NULL;
    if (H5Tis_variable_str(stored) > 0) {
        char *text = NULL;
        if (H5Aread(attribute, stored, &text) < 0 || !text)
            return NULL;
        const char *copy = pgmb_arena_text(arena, text, strlen(text));
        H5free_memory(text);
        return copy;
    }
    size_t size = H5Tget_size(stored);
    char *text = size <= LONGEST_ATTRIBUTE_BYTES ? pgmb_arena_alloc(arena, size + 1, 1) : NULL;
    if (!text || H5Aread(attribute, stored, text) < 0)
        return NULL;
    text[size] = '\0';
    return text;
}

const char *pgmb_hdf5_text_attribute(const pgmb_hdf5 *file, const char *name, pgmb_arena *arena)
{
    hid_t attribute = open_attribute(file, name);
    if (attribute < 0)
        return NULL;
    hid_t stored = H5Aget_type(attribute);
    const char *text = read_text(attribute, stored, arena);
    H5Tclose(stored);
    H5Aclose(attribute);
    return text;
}

bool pgmb_hdf5_integer_attribute(const pgmb_hdf5 *file, const char *name, int64_t *value)
{
    hid_t attribute = open_attribute(file, name);
    if (attribute < 0)
        return false;
    hid_t stored = H5Aget_type(attribute);
    bool read =
        is_standard_number(stored, false) && H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0;
    H5Tclose(stored);
    H5Aclose(attribute);
    return read;
}
