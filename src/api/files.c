/* The public way to read and write a model. */
#include "base/error.h"
#include "base/float_mode.h"
#include "formats/common/load.h"
#include "formats/common/registry.h"
#include "formats/common/save.h"

pgmb_status pgmb_model_read(const char *path, const char *format, pgmb_model **model,
                            pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    *model = NULL;
    pgmb_load_options options = {.sidecars = PGMB_SIDECAR_EVIDENCE | PGMB_SIDECAR_SAMPLES};
    if (format)
        PGMB_TRY(pgmb_format_to_read(format, &options.format, err));
    pgmb_loaded loaded;
    PGMB_TRY(pgmb_load(path, &options, &loaded, err));
    *model = loaded.model;
    return PGMB_OK;
}

pgmb_status pgmb_model_write(const pgmb_model *model, const char *path, const char *format,
                             pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    pgmb_error note = {""};
    pgmb_save_options options = {
        .kept_sidecars = PGMB_SIDECAR_QUERY, .rewrites_sidecars = true, .write.note = &note};
    if (format)
        PGMB_TRY(pgmb_format_to_write(format, &options.format, &options.gzip, err));
    PGMB_TRY(pgmb_save(model, path, &options, err));
    *err = note;
    return PGMB_OK;
}
