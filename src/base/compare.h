/* Ascending orders, for qsort, bsearch and tsearch. */
#ifndef PGMB_BASE_COMPARE_H
#define PGMB_BASE_COMPARE_H

/* Of uint32_t, of uint64_t, and of doubles that are not NaN. */
int pgmb_compare_indices(const void *left, const void *right);
int pgmb_compare_u64(const void *left, const void *right);
int pgmb_compare_reals(const void *left, const void *right);

/* By bytes. The first takes the texts themselves, as the keys of a tree are; the second takes
 * pointers to them, as the items of an array of texts are. */
int pgmb_compare_texts(const void *left, const void *right);
int pgmb_compare_text_pointers(const void *left, const void *right);

#endif
