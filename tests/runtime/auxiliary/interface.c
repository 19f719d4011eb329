/* The built-in collector through the five functions, from threads that C starts. */
#include <assert.h>
#include <pthread.h>
#include <string.h>

#include "riddle_runtime.h"

struct link { size_t number; struct link *next; };

static const uint32_t LINK[] = {1, offsetof(struct link, next)};
static const uint32_t NO_POINTERS[] = {0};
static const uint32_t PAST_THE_END[] = {3, 0, 1u << 20, 0xfffffff8u};

static struct link *volatile only_in_a_static;

static __attribute__((noinline)) struct link *list(size_t length) {
    struct link *head = NULL;
    for (size_t number = 1; number <= length; number++) {
        struct link *link = rgc_alloc(sizeof *link, LINK);
        assert((uintptr_t)link % 16 == 0);
        *link = (struct link){number, head};
        head = link;
    }
    return head;
}

static void check(const struct link *link, size_t length) {
    for (; link; link = link->next) assert(link->number == length--);
    assert(length == 0);
}

static void collect_and_reuse(void) {
    rgc_collect();
    list(2000);
}

/* Through every size class and into whole pages, and back. */
static void realloc_keeps_contents_and_descriptor(void) {
    struct link *block = list(100);
    for (size_t size = 17; size < 200000; size += size / 4) {
        block = rgc_realloc(block, size);
        memset(block + 1, 0xff, size - sizeof *block);
        rgc_collect();
    }
    collect_and_reuse();
    check(rgc_realloc(block, sizeof *block), 100);
}

static void odd_arguments_are_harmless(void) {
    struct link **volatile holder = rgc_alloc(8, PAST_THE_END);
    *holder = list(10);
    rgc_free(NULL);
    rgc_free(rgc_alloc(0, NO_POINTERS));
    rgc_free(rgc_realloc(NULL, 100000));
    collect_and_reuse();
    check(*holder, 10);
}

static void a_refusal_leaves_the_buffer(void) {
    char *text = strcpy(riddle_buffer_try_realloc(NULL, 0, 5, 1, 0), "kept");
    assert(!riddle_buffer_try_realloc(NULL, 0, (size_t)1 << 60, 1, RIDDLE_ZEROED));
    assert(!riddle_buffer_try_realloc(text, 5, (size_t)1 << 60, 1, 0));
    text = riddle_buffer_try_realloc(text, 5, 100000, 1, 0);
    assert(!riddle_buffer_try_realloc(text, 100000, (size_t)1 << 60, 1, 0));
    assert(strcmp(text, "kept") == 0);
    riddle_buffer_free(text, 100000, 1);
}

static void *worker(void *buffer) {
    struct link *own = list(500);
    rgc_free(buffer);
    for (int round = 0; round < 20; round++) collect_and_reuse();
    check(own, 500);
    return NULL;
}

static void threads_attach_themselves(void) {
    pthread_t threads[4];
    void *volatile buffers[4];
    for (int i = 0; i < 4; i++) {
        buffers[i] = rgc_alloc(100, NO_POINTERS);
        assert(pthread_create(&threads[i], NULL, worker, buffers[i]) == 0);
    }
    for (int i = 0; i < 4; i++) assert(pthread_join(threads[i], NULL) == 0);
    collect_and_reuse();
}

static _Atomic uint32_t stage;

static __attribute__((noinline)) void scrub_stack(void) {
    volatile char junk[8192];
    for (size_t i = 0; i < sizeof junk; i++) junk[i] = 0;
}

static void sleeper(void *unused) {
    (void)unused;
    register struct link *a __asm__("r12") = list(301), *b __asm__("r13") = list(302);
    register struct link *c __asm__("r14") = list(303), *d __asm__("r15") = list(304);
    __asm__ __volatile__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    scrub_stack();
    stage = 1;
    while (stage == 1) riddle_futex_wait((const uint32_t *)&stage, 1, UINT64_MAX);
    __asm__ __volatile__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    check(a, 301), check(b, 302), check(c, 303), check(d, 304);
}

/* A sleeping thread gets no signal, so it must have saved its registers itself. */
static void a_sleeper_keeps_what_its_registers_hold(void) {
    size_t thread;
    assert(riddle_thread_spawn(&thread, 1 << 20, NULL, sleeper, NULL) == 0);
    do riddle_futex_wait((const uint32_t *)&stage, stage, 2000000);
    while (stage == 0);
    for (int round = 0; round < 10; round++) collect_and_reuse();
    stage = 2;
    riddle_futex_wake((const uint32_t *)&stage, 1);
    assert(riddle_thread_join(thread) == 0);
}

int main(int argc, char **argv) {
    (void)argc;
    rgc_init(argv);
    only_in_a_static = list(1000);
    realloc_keeps_contents_and_descriptor();
    odd_arguments_are_harmless();
    a_refusal_leaves_the_buffer();
    threads_attach_themselves();
    a_sleeper_keeps_what_its_registers_hold();
    check(only_in_a_static, 1000);
}
