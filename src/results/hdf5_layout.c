#include "results/hdf5_layout.h"

#include <stdio.h>

const pgmb_dataset pgmb_text_values = {"text/values", PGMB_HDF5_U8};
const pgmb_dataset pgmb_text_offsets = {"text/offsets", PGMB_HDF5_I64};

bool pgmb_dataset_of(const pgmb_field *field, pgmb_dataset_part part, pgmb_dataset *dataset)
{
    static const char *const names[] = {"/values", "/offsets", "/rows", "/present"};
    /* Counts are signed because NumPy turns a sum of unsigned 64-bit integers and others to floats.
     */
    static const pgmb_hdf5_type element_types[] = {
        [PGMB_ELEMENT_TEXT] = PGMB_HDF5_U32,
        [PGMB_ELEMENT_REAL] = PGMB_HDF5_DOUBLE,
        [PGMB_ELEMENT_INDEX] = PGMB_HDF5_U32,
        [PGMB_ELEMENT_COUNT] = PGMB_HDF5_I64,
    };
    bool is_single = field->shape == PGMB_SHAPE_SINGLE;
    if ((is_single && part != PGMB_PART_VALUES) ||
        (part == PGMB_PART_ROWS && field->shape != PGMB_SHAPE_ROWS))
        return false;
    snprintf(dataset->path, sizeof dataset->path, "%s%s%s%s", field->object ? field->object : "",
             field->object ? "/" : "", field->key, is_single ? "" : names[part]);
    dataset->type = part == PGMB_PART_PRESENT ? PGMB_HDF5_U8 : PGMB_HDF5_I64;
    if (part == PGMB_PART_VALUES)
        dataset->type = element_types[field->element];
    return true;
}
