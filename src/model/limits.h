/* The limits on input. Each lies above any model that people bring, and low enough that a damaged
 * or hostile file is refused within seconds and 2 GB. Counts below 2^31 also keep every index, and
 * the sum of two, inside a uint32_t. */
#ifndef PGMB_MODEL_LIMITS_H
#define PGMB_MODEL_LIMITS_H

#include <stddef.h>

/* A 200 x 200 x 200 grid has 8 million variables and 32 million factors. */
#define PGMB_MAX_VARIABLES ((size_t)1 << 24)
#define PGMB_MAX_FACTORS ((size_t)1 << 25)

/* States of one variable: a large vocabulary has a million words. */
#define PGMB_MAX_STATES ((size_t)1 << 24)
/* States of all variables together. A few bytes can declare them, and each has a marginal. */
#define PGMB_MAX_TOTAL_STATES ((size_t)1 << 27)

/* Variables in the scope of a full table. All but 27 of them would have to have a single state. A
 * sparse or noisy-max factor may have any number. */
#define PGMB_MAX_ARITY ((size_t)256)

/* Entries of one table (1 GiB), and of all the tables that a model stores (1.5 GiB). Sparse formats
 * declare a table of any size in one line. */
#define PGMB_MAX_TABLE_ENTRIES ((size_t)1 << 27)
#define PGMB_MAX_STORED_ENTRIES ((size_t)3 << 26)
/* The same, counting a shared table once for each factor: inference and writers visit them all. A
 * stereo model of 150,000 pixels and 60 labels has a billion. */
#define PGMB_MAX_TOTAL_ENTRIES ((size_t)1 << 32)

/* Entries that the tables of a sparse format may expand to: 256 MiB for any file, and more for each
 * of its bytes, so that only a large file can claim gigabytes. */
#define PGMB_MAX_EXPANDED_ENTRIES ((size_t)1 << 25)
#define PGMB_MAX_EXPANSION_PER_BYTE ((size_t)128)

/* The cases that a model holds, and their observations together (1 GiB). */
#define PGMB_MAX_CASES ((size_t)1 << 24)
#define PGMB_MAX_OBSERVATIONS ((size_t)1 << 27)
/* Samples times variables (1 GiB). A sample takes a whole row, however few values it gives. */
#define PGMB_MAX_SAMPLE_VALUES ((size_t)1 << 28)

/* The weight of a sample, or of a prior: its sums and squares stay finite. */
#define PGMB_LARGEST_WEIGHT 1e100

/* Cliques of a skeleton. All their variables together can be counted in 32 bits. */
#define PGMB_MAX_CLIQUES ((size_t)1 << 23)

/* Bytes in the name of a model, variable or state. Some networks name states by whole sentences. */
#define PGMB_MAX_NAME_BYTES ((size_t)4096)

/* Depth of brackets, elements or groups: a table nested as the largest scope, inside a document. */
#define PGMB_MAX_NESTING (PGMB_MAX_ARITY + 16)

/* Models in one bundle, whose names and offsets are held in memory. */
#define PGMB_MAX_BUNDLE_MEMBERS ((size_t)1 << 23)

/* Scalars, lists and maps in a YAML document (1 GiB). A tree of a million variables has 45 million.
 */
#define PGMB_MAX_YAML_NODES ((size_t)1 << 26)
/* Nodes that YAML aliases may add to a document. Ten short lines can ask for 10^10. */
#define PGMB_MAX_ALIAS_EXPANSION ((size_t)1 << 26)

/* Bytes that one compressed file may inflate to. Deflate packs a thousand into one, and the largest
 * published models are tens of megabytes of text. */
#define PGMB_MAX_INFLATED_BYTES ((size_t)1 << 30)

#endif
