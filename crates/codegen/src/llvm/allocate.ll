; The collector's fast path, in the order of accesses that riddle_runtime.h requires.
@rgc_runs = external thread_local(initialexec) global ptr
define internal noalias nonnull ptr @riddle.allocate(i64 %shape, i64 %size) alwaysinline #0 {
  %runs = load ptr, ptr @rgc_runs
  %run = getelementptr inbounds [2 x ptr], ptr %runs, i64 %shape
  %object = load volatile ptr, ptr %run
  %end = getelementptr inbounds ptr, ptr %run, i64 1
  %limit = load volatile ptr, ptr %end
  %fits = icmp ult ptr %object, %limit
  br i1 %fits, label %bump, label %refill, !prof !{!"branch_weights", i32 2000, i32 1}
bump:
  %next = getelementptr i8, ptr %object, i64 %size
  store volatile ptr %next, ptr %run
  ret ptr %object
refill:
  %first = call ptr @rgc_alloc_small(i64 %shape, i64 %size)
  ret ptr %first
}
