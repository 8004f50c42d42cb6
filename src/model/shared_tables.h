/* Finding the factors of a model that share one table. */
#ifndef PGMB_MODEL_SHARED_TABLES_H
#define PGMB_MODEL_SHARED_TABLES_H

#include "pgmbatch.h"

/* For each factor, the first one that has the same storage, is_log and is_conditional: itself, if
 * none is earlier. The caller frees the array. NULL if memory runs out. */
uint32_t *pgmb_table_owners(const pgmb_model *model);

#endif
