/* Writing scalars that version 1.1 readers such as PyYAML also take as they are meant: every name
 * is quoted, and every entry has a point. libyaml's emitter does neither, and is much slower. */
#ifndef PGMB_FORMATS_YAML_SCALARS_H
#define PGMB_FORMATS_YAML_SCALARS_H

#include "io/sink.h"
#include "model/name_index.h"

void pgmb_yaml_write_name(pgmb_sink *sink, const char *name);
/* By its name if the list has names, else by its index. */
void pgmb_yaml_write_item(pgmb_sink *sink, pgmb_name_list list, uint32_t index);
/* The same as the key of a map. `colon` is what follows an explicit key. */
void pgmb_yaml_write_key(pgmb_sink *sink, pgmb_name_list list, uint32_t index, const char *colon);
void pgmb_yaml_write_entry(pgmb_sink *sink, double entry);

#endif
