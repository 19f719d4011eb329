/* The collector's interface. A custom runtime defines the first five functions. */
#ifndef RGC_H
#define RGC_H

#include <stddef.h>
#include <stdint.h>

/* Once, before any allocation. */
void rgc_init(void *stack_bottom);
/* Never null, 16-aligned, never moves. A descriptor is a count followed by that many byte offsets
   of words that may point into the heap. A null descriptor means that any word may. */
void *rgc_alloc(size_t size, const uint32_t *descriptor);
/* Keeps contents and descriptor. */
void *rgc_realloc(void *ptr, size_t size);
/* Frees at once; ignores null. */
void rgc_free(void *ptr);
/* May do nothing. */
void rgc_collect(void);

/* Optional: called on each new thread before it runs Riddle code, and after. */
void rgc_thread_start(void *stack_bottom);
void rgc_thread_end(void);

/* Optional: fills in the counters that `std::gc::stats` reports. */
struct rgc_stats {
    uint64_t collections;
    uint64_t live_bytes; /* after the last collection */
    uint64_t heap_bytes;
    uint64_t total_pause_ns;
    uint64_t longest_pause_ns;
};
void rgc_stats(struct rgc_stats *stats);

/* Supplied by the toolchain, for custom runtimes too; compiled code reaches the functions above
   through these. A runtime without `rgc_thread_start` is called by one thread at a time.

   `align` is any power of two. `frozen` promises that only the function that allocates the object
   writes to it, so that an old one need not be scanned again. */
void *rgc_alloc_object(size_t size, size_t align, const uint32_t *descriptor, size_t frozen);
void rgc_request_collection(void);
/* Gives zeros where the runtime has no `rgc_stats`. */
void rgc_read_stats(struct rgc_stats *stats);

/* The rest is the built-in collector's alone.

   An object of `words` words, from 2 to 8, has the shape `frozen << 9 | 1 << words | pointers`,
   where `pointers` has a bit for each word that may be a pointer. `size` is `8 * words`. The
   object is not zeroed, and an old pointer in a word that stays unwritten can keep garbage alive. */
void *rgc_alloc_small(size_t shape, size_t size);

/* Each thread bumps through one run of free objects for each shape. A collection may come
   at any instruction and sets `limit` to null, so `rgc_alloc_small` may be inlined only in this
   order: read `cursor`, read `limit`, and if `cursor < limit` write `cursor + size`. */
struct rgc_run {
    char *volatile cursor;
    char *volatile limit;
};
extern _Thread_local struct rgc_run *rgc_runs;

#endif
