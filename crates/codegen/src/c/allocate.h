/* The collector's fast path, in the order of accesses that riddle_runtime.h requires. */
struct rgc_run { ptr volatile cursor; ptr volatile limit; };
extern _Thread_local struct rgc_run *rgc_runs __attribute__((tls_model("initial-exec")));
HELPER ptr allocate(u64 shape, u64 size) {
    struct rgc_run *run = rgc_runs + shape;
    ptr object = run->cursor;
    if (RARELY((u64)object >= (u64)run->limit)) return c_rgc_alloc_small(shape, size);
    run->cursor = object + size;
    ASSUME(object);
    return object;
}
