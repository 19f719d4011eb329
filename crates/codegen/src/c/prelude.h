/* Every value gets a variable, whether or not anything reads it. */
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-function"
/* Copying a value copies its padding and the fields of other variants too. */
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
/* `restrict` allows two arguments to be the same object, as long as nothing writes to it. */
#pragma GCC diagnostic ignored "-Wrestrict"
#endif

/* Integers are unsigned, so that they wrap; an operation that needs a sign casts to the i types. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;
__extension__ typedef unsigned __int128 u128;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;
__extension__ typedef __int128 i128;
typedef float f32;
typedef double f64;
typedef char *ptr;
_Static_assert(sizeof(u64) == 8 && sizeof(ptr) == 8, "this code needs an LP64 target");

/* Memory is untyped: it is read and written through types that may alias and need no alignment. */
#define MEMORY(T) typedef T m##T __attribute__((may_alias, aligned(1)));
MEMORY(u8) MEMORY(u16) MEMORY(u32) MEMORY(u64) MEMORY(u128) MEMORY(f32) MEMORY(f64) MEMORY(ptr)

#define HIDDEN __attribute__((visibility("hidden")))
#define HELPER static inline __attribute__((always_inline, unused))
#define RARELY(condition) __builtin_expect(condition, 0)
#define USUALLY(condition) __builtin_expect(condition, 1)
#define ASSUME(condition) if (!(condition)) __builtin_unreachable()
#define OVERFLOWS(op, T, a, b) __builtin_##op##_overflow((T)a, (T)b, &(T){0})
#define CONCEAL(variable) __asm__ __volatile__("" : "+m"(variable) : : "memory")
#define SEQ_CST __ATOMIC_SEQ_CST

#define BITCAST(From, To) \
    HELPER To From##_as_##To(From from) { To to; __builtin_memcpy(&to, &from, sizeof to); return to; }
BITCAST(u32, f32) BITCAST(f32, u32) BITCAST(u64, f64) BITCAST(f64, u64)

/* Saturates, and gives 0 for NaN. `limit` is the first float past the largest integer. */
#define SATURATE(F, I, min, max, limit) \
    HELPER I F##_to_##I(F f) { return f >= (F)limit ? max : f >= (F)min ? (I)f : f < 0 ? min : 0; }
#define SATURATE_FROM(F) \
    SATURATE(F, u32, 0, ~0u, 0x1p32) SATURATE(F, i32, (-0x7fffffff - 1), 0x7fffffff, 0x1p31) \
    SATURATE(F, u64, 0, ~0ul, 0x1p64) \
    SATURATE(F, i64, (-0x7fffffffffffffff - 1), 0x7fffffffffffffff, 0x1p63)
SATURATE_FROM(f32) SATURATE_FROM(f64)

#define BITS(T, width) \
    HELPER T popcount_##T(T x) { return __builtin_popcountl(x); } \
    HELPER T clz_##T(T x) { return x ? __builtin_clzl(x) - (64 - width) : width; } \
    HELPER T ctz_##T(T x) { return x ? __builtin_ctzl(x) : width; }
BITS(u8, 8) BITS(u16, 16) BITS(u32, 32) BITS(u64, 64)
HELPER u128 popcount_u128(u128 x) { return popcount_u64(x) + popcount_u64(x >> 64); }
HELPER u128 clz_u128(u128 x) { return x >> 64 ? clz_u64(x >> 64) : 64 + clz_u64(x); }
HELPER u128 ctz_u128(u128 x) { return (u64)x ? ctz_u64(x) : 64 + ctz_u64(x >> 64); }
#define bswap_u16 __builtin_bswap16
#define bswap_u32 __builtin_bswap32
#define bswap_u64 __builtin_bswap64
HELPER u128 bswap_u128(u128 x) { return (u128)bswap_u64(x) << 64 | bswap_u64(x >> 64); }

typedef f64 f64x2 __attribute__((vector_size(16)));
HELPER f64x2 quotients(f64 a, f64 b, f64 c, f64 d) { return (f64x2){a, c} / (f64x2){b, d}; }
HELPER f64x2 roots(f64 a, f64 b) { f64x2 r = {a, b}; __asm__("sqrtpd %0, %0" : "+x"(r)); return r; }

/* Hides which function an address names, so that it may be called at another type. */
HELPER ptr conceal(ptr address) { CONCEAL(address); return address; }

