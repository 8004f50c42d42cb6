/* The file of a clique tree's skeleton, as pgm-batch-tasks(5) describes it. */
#ifndef PGMB_FORMATS_YAML_SKELETON_H
#define PGMB_FORMATS_YAML_SKELETON_H

#include "pgmbatch_format.h"

/* As pgmb_skeleton_read, from text that is already in memory. Thread-safe. */
pgmb_status pgmb_skeleton_parse(const pgmb_source *source, const pgmb_model *model,
                                pgmb_skeleton **skeleton, pgmb_error *err);

#endif
