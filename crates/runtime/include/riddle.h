/* What every Riddle program may call, whichever runtime manages its memory. */
#ifndef RIDDLE_H
#define RIDDLE_H

#include <stddef.h>
#include <stdint.h>

/* Called once, before `main`'s body. `stack_bottom` lies above every frame that may hold a
   pointer; `argv` will do. A library does not call it: the runtime then starts on first use. */
void riddle_start(void *stack_bottom);

/* Names the function that flushes standard output before the runtime ends the process for a stack
   overflow or for lack of memory. It must not allocate or wait for a lock. */
void riddle_on_fatal(void (*flush)(void));

/* Flags of an owned buffer. */
#define RIDDLE_POINTERS 1 /* any word may be a pointer */
#define RIDDLE_ZEROED 2   /* the new bytes start as zero */

/* Owned buffers. Sizes are not zero, and `align` is a power of two. The result is never null:
   running out of memory prints a message and exits with 101. Any thread may free a buffer. */
void *riddle_buffer_alloc(size_t size, size_t align, size_t flags);
void *riddle_buffer_realloc(void *ptr, size_t old_size, size_t new_size, size_t align, size_t flags);
void riddle_buffer_free(void *ptr, size_t size, size_t align);
/* Without memory this gives null, and leaves the buffer as it is. `old_size` is zero if there is no
   buffer yet. A custom runtime may exit all the same. */
void *riddle_buffer_try_realloc(void *ptr, size_t old_size, size_t new_size, size_t align,
                                size_t flags);

/* Keeps the object around `ptr` alive until as many `riddle_unpin`s, for a pointer that is stored
   where no collector looks. Unpinning what is not pinned does nothing. */
void riddle_pin(const void *ptr);
void riddle_unpin(const void *ptr);

/* Runs `body(argument)` on a new thread, and keeps `argument` alive meanwhile. `name`, which may
   be null, is for the stack overflow message. Gives 0 and a `pthread_t`, or an error number. */
int32_t riddle_thread_spawn(size_t *thread, size_t stack_size, const char *name,
                            void (*body)(void *), void *argument);
/* As `pthread_join`, but a collection need not interrupt the wait. */
int32_t riddle_thread_join(size_t thread);

/* Sleeps while `*word == expected`, for at most `nanoseconds` unless that is `UINT64_MAX`. It may
   return early for no reason. */
void riddle_futex_wait(const uint32_t *word, uint32_t expected, uint64_t nanoseconds);
/* Polls for a few microseconds while `*word == value`, and gives what it last read. */
uint32_t riddle_spin_while(const uint32_t *word, uint32_t value);
/* Wakes up to `count` threads that sleep on `word`. */
void riddle_futex_wake(const uint32_t *word, int32_t count);

/* Prints the calling thread's frames to standard error, if RIDDLE_BACKTRACE asks for them. */
void riddle_backtrace(void);

#endif
