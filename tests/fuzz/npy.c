// Any bytes as a .npy file. The items of one that is accepted must lie within it.
#include "sim/data/npy.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena *arena = arena_new();
    NpyArray array;
    if (!npy_parse(arena, bytes, size, &array)) {
        size_t item_bytes = (size_t)array.count * array.item_size;
        demand(item_bytes <= size);
        uint8_t *items = malloc(item_bytes + 1);
        npy_unpack(&array, items);
        free(items);
        demand(npy_type_name(arena, &array) && npy_shape_text(arena, &array.shape));
    }
    arena_free(arena);
    return 0;
}
