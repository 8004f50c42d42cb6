/* The formats that are built in or registered, and choosing among them. */
#ifndef PGMB_FORMATS_COMMON_REGISTRY_H
#define PGMB_FORMATS_COMMON_REGISTRY_H

#include "io/compression.h"

/* Each is defined in its own file or directory of formats/. */
extern const pgmb_format pgmb_format_uai, pgmb_format_uai_agrum, pgmb_format_lg, pgmb_format_yaml,
    pgmb_format_hdf5, pgmb_format_bif, pgmb_format_xmlbif, pgmb_format_net, pgmb_format_xdsl,
    pgmb_format_ergo, pgmb_format_dot, pgmb_format_fg, pgmb_format_nodelink, pgmb_format_opengm,
    pgmb_format_wcsp, pgmb_format_cfn, pgmb_format_suai, pgmb_format_netica, pgmb_format_dsc,
    pgmb_format_cnf, pgmb_format_wcnf, pgmb_format_wcnf_2022;

/* By name, or by a suffix without its dot, in any letter case; or NULL. */
const pgmb_format *pgmb_format_named(const char *name);
/* The first format with the path's suffix, compressed or not; or NULL. A directory walk takes the
 * files for which this has a `read`. */
const pgmb_format *pgmb_format_of_path(const char *path);

/* These read what a user typed, and fail with a list of what would do. The second takes
 * "FORMAT", "FORMAT.gz" and so on. */
pgmb_status pgmb_format_to_read(const char *text, const pgmb_format **format, pgmb_error *err);
pgmb_status pgmb_format_to_write(const char *text, const pgmb_format **format,
                                 pgmb_compression *compression, pgmb_error *err);

/* Reads a new model. If *format is NULL, content and suffix choose it, and it is set. */
pgmb_status pgmb_read_source(const pgmb_source *source, const pgmb_read_options *options,
                             const pgmb_format **format, pgmb_model **model, pgmb_error *err);

#endif
