#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct { float x, y, z; } Floats;
typedef struct { int32_t count; float weight; double total; } Mixed;
typedef struct { uint8_t bytes[11]; } Bytes;
typedef struct { int64_t a, b; } Pair;
typedef struct { int64_t a; double b; int32_t c; } Big;

Floats rotate(Floats v) { return (Floats){v.y, v.z, v.x}; }
Mixed scale(Mixed m, int8_t by) { return (Mixed){m.count * by, m.weight * by, m.total * by}; }
Bytes bump(Bytes b) { b.bytes[0]++; b.bytes[10]++; return b; }
Big combine(int32_t first, Big big, float scale, Big other) {
    return (Big){big.a + other.a + first, big.b * scale + other.b, big.c - other.c};
}
/* One integer register is left for `pair`, which needs two, so `last` overtakes it. */
int64_t crowded(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, Pair pair, int64_t last) {
    return a + b + c + d + e + pair.a * 100 + pair.b * 1000 + last * 10000;
}
__extension__ __int128 widen(Big big, __int128 wide) { return wide + big.c; }
int32_t counter = 40;

Big mirror(Big big, Floats floats, bool flag);
size_t measure(const char *text, const uint16_t *items, size_t count);

int64_t call_back(Mixed (*callback)(Mixed, Pair)) {
    const uint16_t items[] = {1, 20, 300};
    Big big = mirror((Big){1, 2.5, 3}, (Floats){10, 20, 30}, true);
    Mixed mixed = callback((Mixed){1, 2, 3}, (Pair){4, 5});
    return big.a + (int64_t)big.b + big.c + (int64_t)measure("héllo", items, 3) + mixed.count + (int64_t)mixed.total;
}
