/* Large-neighbourhood search: improving an assignment by solving parts of the graph exactly. */
#ifndef PGMB_INFER_ENGINES_WMB_NEIGHBOURHOOD_H
#define PGMB_INFER_ENGINES_WMB_NEIGHBOURHOOD_H

#include "infer/bounds/decode.h"

/* Searches for a bounded number of steps, or until the value reaches `enough`. Does nothing unless
 * the incumbent's value is finite. The request's seed picks the parts. */
void pgmb_search_neighbourhoods(pgmb_job *job, const pgmb_log_graph *graph, double enough,
                                pgmb_incumbent *best);

#endif
