/* What the tests of the public interface share. */
#ifndef PGMB_TESTS_API_H
#define PGMB_TESTS_API_H

#include "pgmbatch_batch.h"
#include "tests/unit/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ASSERT_OK(call) CU_ASSERT_EQUAL_FATAL(call, PGMB_OK)
#define ASSERT_NEAR(got, want) CU_ASSERT(fabs((got) - (want)) < 1e-9)
#define ASSERT_SAYS(words) CU_ASSERT_PTR_NOT_NULL(strstr(err.message, words))

/* The products are 8, 10, 2 and 30, so Z = 50. */
#define TWO_NODES_YAML                                                                             \
    "variables: {a: [low, high], b: [off, on]}\n"                                                  \
    "factors:\n"                                                                                   \
    "  - {scope: [a], table: [2, 2]}\n"                                                            \
    "  - {scope: [b], table: [1, 5]}\n"                                                            \
    "  - {scope: [a, b], table: [4, 1, 1, 3]}\n"

#endif
