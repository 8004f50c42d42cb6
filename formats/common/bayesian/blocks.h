/* What BIF and NET share: a list of blocks, each declaring a variable or giving a table. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_BLOCKS_H
#define PGMB_FORMATS_COMMON_BAYESIAN_BLOCKS_H

#include "formats/common/bayesian/network.h"

#define PGMB_NOT_IN_RAW_NAMES "{};\"\r\n"

typedef struct pgmb_block_reader pgmb_block_reader;

typedef struct pgmb_block_grammar {
    pgmb_syntax syntax;
    bool rows_may_be_weights;
    bool is_bar_optional; /* whether (A B) means (A | B) */
    const char *table_keyword;
    /* Both read or skip a table's body, from after its '{' to after its '}'. */
    pgmb_status (*read_table)(pgmb_block_reader *reader);
    pgmb_status (*skip_table)(pgmb_block_reader *reader);
    /* Reads any other block, whose first token has been read. */
    pgmb_status (*read_other)(pgmb_block_reader *reader);
} pgmb_block_grammar;

struct pgmb_block_reader {
    pgmb_scanner scanner;
    pgmb_network network;
    const pgmb_block_grammar *grammar;
    const char *block_at;
    bool is_in_wrapper; /* in a block that holds the others, as a Hugin class does */
    bool has_raw_names; /* some name is unquoted, yet holds spaces or punctuation */
    PGMB_ARRAY(const char *) postponed; /* tables, from the first to name an undeclared variable */
};

/* Reads the whole source. A table opens with `KEYWORD ( child | parent ... ) {`, and may come
 * before its variables. Factors keep the order of the file. */
pgmb_status pgmb_read_blocks(const pgmb_block_grammar *grammar, const pgmb_source *source,
                             pgmb_model *model, pgmb_error *err);

/* Where the file has raw names, reads the longest one of the list that stands at the cursor before
 * one of the delimiters. Returns its index, or PGMB_NONE having read nothing. */
uint32_t pgmb_scan_raw_name(pgmb_block_reader *reader, pgmb_name_list list, const char *delimiters);

/* PGMB_PROBE_CERTAIN if the first word is one of a NULL-terminated list, and a bracket comes soon
 * after it; PGMB_PROBE_POSSIBLE if none does. */
int pgmb_probe_blocks(const pgmb_block_grammar *grammar, const pgmb_source *source,
                      const char *const *keywords);

#endif
