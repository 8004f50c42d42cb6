/* Likelihoods as a user writes them in the place of a state: "a|b" for one of these states, "!a"
 * for any but this, "!a|b" for none of these, and "0.8:0.2" for a weight on each state. */
#ifndef PGMB_IO_LIKELIHOOD_TEXT_H
#define PGMB_IO_LIKELIHOOD_TEXT_H

#include "model/model.h"

/* Whether a state of the variable has one of these characters in its name. */
bool pgmb_states_have(const pgmb_model *model, uint32_t variable, const char *marks);

/* Reads a text that is no state. The weights are in the arena. A text of none of these forms fails
 * as an unknown state, and so do weights if a state has ':' in its name. The cause names no file.
 */
pgmb_status pgmb_parse_likelihood(const pgmb_model *model, uint32_t variable, pgmb_span text,
                                  pgmb_arena *arena, pgmb_likelihood *likelihood, pgmb_error *err);

/* The same for a text that can only be a list of weights. */
pgmb_status pgmb_parse_weights(const pgmb_model *model, uint32_t variable, pgmb_span text,
                               pgmb_arena *arena, pgmb_likelihood *likelihood, pgmb_error *err);

/* The same for a text whose first character is a '!' that can only mean "not". */
pgmb_status pgmb_parse_negation(const pgmb_model *model, uint32_t variable, pgmb_span text,
                                pgmb_arena *arena, pgmb_likelihood *likelihood, pgmb_error *err);

#endif
