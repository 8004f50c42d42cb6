/* From users' words to indices, and back. Thread-safe on a finished model.
 *
 * Where there are names, a token is only ever a name, matched exactly or else uniquely without
 * regard to case and outer spaces. Where there are none, it is an index. */
#ifndef PGMB_MODEL_NAMES_H
#define PGMB_MODEL_NAMES_H

#include "model/model.h"

/* The index, or PGMB_NONE. These build no message, so a miss is as cheap as a hit. */
uint32_t pgmb_match_variable(const pgmb_model *model, const char *token, size_t length);
uint32_t pgmb_match_state(const pgmb_model *model, uint32_t variable, const char *token,
                          size_t length);

/* The same, failing with a cause that lists what is valid and suggests a near miss. */
pgmb_status pgmb_resolve_variable(const pgmb_model *model, const char *token, size_t length,
                                  uint32_t *variable, pgmb_error *err);
pgmb_status pgmb_resolve_state(const pgmb_model *model, uint32_t variable, const char *token,
                               size_t length, uint32_t *state, pgmb_error *err);

/* For messages: 'rain' in quotes, cut if it is long; or the bare index. A byte that is not UTF-8
 * is spelled \xNN. Pass `.text` to %s. */
typedef struct pgmb_label {
    char text[96];
} pgmb_label;

pgmb_label pgmb_quote(const char *text, size_t length);
pgmb_label pgmb_variable_label(const pgmb_model *model, uint32_t variable);
pgmb_label pgmb_state_label(const pgmb_model *model, uint32_t variable, uint32_t state);

/* A model's lists, as its name index knows them. `names` is NULL where there are none. */
static inline pgmb_name_list pgmb_variable_list(const pgmb_model *model)
{
    return (pgmb_name_list){model->variable_names, model->n_variables, PGMB_NONE};
}

static inline pgmb_name_list pgmb_state_list(const pgmb_model *model, uint32_t variable)
{
    return (pgmb_name_list){model->state_names ? model->state_names[variable] : NULL,
                            model->cardinalities[variable], variable};
}

/* Whether two lists of variables have, one for one, as many states, with the same names. */
bool pgmb_same_states(const pgmb_model *model, const uint32_t *a, const uint32_t *b, size_t count);

#endif
