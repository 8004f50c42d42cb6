/* From a caller's options for files to those of the readers. */
#ifndef PGMB_API_FILES_H
#define PGMB_API_FILES_H

#include "formats/common/load.h"

/* Sets the format, and how it is read. */
pgmb_status pgmb_choose_reader(const pgmb_file_options *options, pgmb_load_options *load,
                               pgmb_error *err);

#endif
