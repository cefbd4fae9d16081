/* Reads and changes what the dynamic loader has set up. */
#ifndef OC_SUPPORT_LINKING_H
#define OC_SUPPORT_LINKING_H

#include "ocelot/support/base.h"

#include <link.h>

/* Each gives null or 0 if the object's dynamic section has no such entry. They use only `l_addr` and `l_ld`.
 */
ElfW(Dyn) * oc_dynamic_entry(const struct link_map *object, ElfW(Sxword) tag);
uintptr_t oc_dynamic_value(const struct link_map *object, ElfW(Sxword) tag);
const void *oc_dynamic_table(const struct link_map *object, ElfW(Sxword) tag);

/* Writes a word of a loaded object's data, even one that the loader has made read-only. */
void oc_overwrite_word(void *place, uintptr_t value);

/* From now on, the object's own calls to the imported function `name` go to `replacement`. */
void oc_rebind_import(const struct link_map *object, const char *name, uintptr_t replacement);

#endif
