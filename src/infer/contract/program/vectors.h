/* Choosing the variables that each large step should use as vector lanes.
 *
 * A step is fastest if each of its three tables either lacks the lanes or has them innermost. A
 * table belongs to two steps, so neighbours should agree; where a lane variable is summed out they
 * cannot, and the table is transposed on the way. Dynamic programming over the tree places those
 * changes. The kernels work with any strides: this only decides how fast. */
#ifndef PGMB_INFER_CONTRACT_PROGRAM_VECTORS_H
#define PGMB_INFER_CONTRACT_PROGRAM_VECTORS_H

#include "infer/contract/program/program.h"

enum {
    PGMB_MOST_LANE_VARIABLES = 7
};

typedef struct pgmb_lane_set {
    uint32_t count;
    uint32_t variables[PGMB_MOST_LANE_VARIABLES]; /* the fastest first */
} pgmb_lane_set;

/* Per node; NULL for a leaf or a small step. Needs the program's shapes and fusions. The result is
 * scratch memory of the job. */
const pgmb_lane_set **pgmb_choose_lanes(pgmb_job *job, const pgmb_program *program);

#endif
