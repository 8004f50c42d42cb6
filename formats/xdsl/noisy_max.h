/* XDSL's noisymax nodes. Their first state is the strongest, so each is our noisy-min. */
#ifndef PGMB_FORMATS_XDSL_NOISY_MAX_H
#define PGMB_FORMATS_XDSL_NOISY_MAX_H

#include "formats/common/bayesian/xml.h"
#include "io/sink.h"

/* Adds the factor of a node whose scope the network has been given. */
pgmb_status pgmb_xdsl_read_noisy_max(pgmb_network *network, const pgmb_xml_element *element);

/* Whether each noisy-max of the model can be such a node. */
bool pgmb_xdsl_holds_noisy_max(const pgmb_model *model);
/* Writes the strengths and the parameters of one that can. */
void pgmb_xdsl_write_noisy_max(const pgmb_model *model, const pgmb_noisy_max *noisy,
                               pgmb_sink *sink);

#endif
