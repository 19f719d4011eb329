/* Where owned buffers come from when there is no collector. */
#ifndef RIDDLE_ALLOC_H
#define RIDDLE_ALLOC_H

#include <stddef.h>

/* As `malloc`, `realloc` and `free`, but running out of memory prints a message and exits. */
void *riddle_alloc(size_t size);
void *riddle_realloc(void *ptr, size_t size);
void riddle_free(void *ptr);

#endif
