/* A runtime that never frees: allocation is a bump through chunks from `malloc`. It suits a short
   program that ends before its garbage matters. It need not think about threads, because a runtime
   without `rgc_thread_start` is called by one thread at a time. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGN = 16, CHUNK = 1 << 20 };

static char *cursor;
static size_t room;

static void out_of_memory(void) {
    fputs("arena: out of memory\n", stderr);
    exit(101);
}

/* Each block has its size just before it, for `rgc_realloc`. */
static size_t *size_of(void *block) { return (size_t *)block - 1; }

void rgc_init(void *stack_bottom) { (void)stack_bottom; }

void *rgc_alloc(size_t size, const uint32_t *descriptor) {
    (void)descriptor;
    if (size > SIZE_MAX - 2 * ALIGN) out_of_memory();
    size_t step = ALIGN + (size + ALIGN - 1) / ALIGN * ALIGN;
    if (step > room) {
        room = step > CHUNK ? step : CHUNK;
        cursor = aligned_alloc(ALIGN, room);
        if (!cursor) out_of_memory();
    }
    void *block = cursor + ALIGN;
    cursor += step;
    room -= step;
    *size_of(block) = size;
    return block;
}

void *rgc_realloc(void *ptr, size_t size) {
    if (!ptr) return rgc_alloc(size, NULL);
    if (size <= *size_of(ptr)) return ptr;
    return memcpy(rgc_alloc(size, NULL), ptr, *size_of(ptr));
}

void rgc_free(void *ptr) { (void)ptr; }

void rgc_collect(void) {}
