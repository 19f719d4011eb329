/* The Boehm-Demers-Weiser collector as a runtime. Debian has it in `libgc-dev`. */
#define GC_THREADS
#include <gc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* As in riddle_runtime.h. */
struct rgc_stats {
    uint64_t collections, live_bytes, heap_bytes, total_pause_ns, longest_pause_ns;
};

static void *checked(void *block) {
    if (block) return block;
    fputs("boehm: out of memory\n", stderr);
    exit(101);
}

void rgc_init(void *stack_bottom) {
    (void)stack_bottom;
    /* A reference may point at a field or an element. */
    GC_set_all_interior_pointers(1);
    GC_INIT();
    GC_allow_register_threads();
}

void *rgc_alloc(size_t size, const uint32_t *descriptor) {
    int has_pointers = !descriptor || descriptor[0] != 0;
    return checked(has_pointers ? GC_MALLOC(size) : GC_MALLOC_ATOMIC(size));
}

void *rgc_realloc(void *ptr, size_t size) { return checked(GC_REALLOC(ptr, size)); }

void rgc_free(void *ptr) { GC_FREE(ptr); }

void rgc_collect(void) { GC_gcollect(); }

void rgc_thread_start(void *stack_bottom) {
    struct GC_stack_base base = {.mem_base = stack_bottom};
    GC_register_my_thread(&base);
}

void rgc_thread_end(void) { GC_unregister_my_thread(); }

void rgc_stats(struct rgc_stats *stats) {
    stats->collections = GC_get_gc_no();
    stats->live_bytes = GC_get_memory_use();
    stats->heap_bytes = GC_get_heap_size();
}
