#include "model/ir/type.h"

static const struct {
    const char *name;
    unsigned size;
} types[TYPE_COUNT] = {
    [TYPE_VOID] = {"void", 1},
    [TYPE_BOOL] = {"bool", 1},
    [TYPE_I8] = {"int8_t", 1},
    [TYPE_U8] = {"uint8_t", 1},
    [TYPE_I16] = {"int16_t", 2},
    [TYPE_U16] = {"uint16_t", 2},
    [TYPE_I32] = {"int", 4},
    [TYPE_U32] = {"uint32_t", 4},
    [TYPE_I64] = {"int64_t", 8},
    [TYPE_U64] = {"uint64_t", 8},
    [TYPE_E4M3] = {"fp8_e4m3", 1},
    [TYPE_E5M2] = {"fp8_e5m2", 1},
    [TYPE_F16] = {"half", 2},
    [TYPE_BF16] = {"bf16", 2},
    [TYPE_F32] = {"float", 4},
    [TYPE_F64] = {"double", 8},
    [TYPE_POINTER] = {"pointer", 8},
    [TYPE_MBARRIER] = {"mbarrier", 8},
    [TYPE_SEMAPHORE] = {"semaphore", 4},
    [TYPE_QUEUE] = {"queue", 4},
};

const char *type_name(Type type) {
    return types[type].name;
}

unsigned type_size(Type type) {
    return types[type].size;
}

Wide type_min(Type type) {
    return type_is_signed(type) ? -type_max(type) - 1 : 0;
}

Wide type_max(Type type) {
    if (type == TYPE_BOOL)
        return 1;
    return ((Wide)1 << (8 * type_size(type) - type_is_signed(type))) - 1;
}
