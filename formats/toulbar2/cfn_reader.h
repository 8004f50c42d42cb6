/* What the files of the .cfn reader share. */
#ifndef PGMB_FORMATS_TOULBAR2_CFN_READER_H
#define PGMB_FORMATS_TOULBAR2_CFN_READER_H

#include "formats/common/tuples.h"
#include "formats/toulbar2/cfn_factors.h"

typedef struct pgmb_cfn_reader {
    pgmb_scanner scanner;
    pgmb_model *model;
    bool has_tags;
    double sign;       /* of the log of a positive cost */
    double bound;      /* as a log: a total at or below it is forbidden */
    double n_decimals; /* the most that the bound or any cost has */
    PGMB_ARRAY(const char *) state_names;
    PGMB_ARRAY(pgmb_cfn_function) functions;
    pgmb_tuples tuples; /* of the function being read */
    pgmb_arena scratch;
} pgmb_cfn_reader;

static inline bool pgmb_cfn_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Braces and square brackets are alike. */
bool pgmb_cfn_accept_opening(pgmb_scanner *scanner);
bool pgmb_cfn_accept_closing(pgmb_scanner *scanner);
pgmb_status pgmb_cfn_expect_opening(pgmb_scanner *scanner);
pgmb_status pgmb_cfn_expect_closing(pgmb_scanner *scanner);

bool pgmb_cfn_starts_number(pgmb_scanner *scanner);
/* Reads the next token only if it is this word, quoted or not. */
bool pgmb_cfn_accept_word(pgmb_scanner *scanner, const char *word);
/* Reads nothing in a file without tags. */
pgmb_status pgmb_cfn_expect_tag(pgmb_cfn_reader *reader, const char *tag);
void pgmb_cfn_count_decimals(pgmb_cfn_reader *reader, pgmb_token number);

/* Fills the reader's list of functions. */
pgmb_status pgmb_cfn_read_functions(pgmb_cfn_reader *reader);

#endif
