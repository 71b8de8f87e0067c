// The kernel with which a launch is put to the device.
#include <inttypes.h>

#include "gpu/emit/program.h"

// Up to this count, registers limit no launch.
enum { FREE_REGISTERS = 32 };

// A cap alone would leave the kernel with few registers, so a branch that never runs holds more
// values than it allows.
static const char HOLD_REGISTERS[] = "    if (order == 2) {\n"
                                     "        unsigned held[264];\n"
                                     "#pragma unroll\n"
                                     "        for (int k = 0; k < 264; k++) held[k] = *sink;\n"
                                     "#pragma unroll\n"
                                     "        for (int k = 0; k < 264; k++) *sink = held[k];\n"
                                     "    }\n";

static void add_extents(Text *text, const int64_t *extents) {
    text_add(text, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")", extents[0], extents[1], extents[2]);
}

CudaSource probe_source(Arena *arena, const int64_t launch[LAUNCH_FIELD_COUNT]) {
    int64_t registers = launch[LAUNCH_HAS_REGISTERS] ? launch[LAUNCH_REGISTERS] : 0;
    Text text = {.arena = arena};
    text_add(&text, "extern \"C\" __global__ void ");
    if (registers > FREE_REGISTERS)
        text_add(&text, "__maxnreg__(%" PRId64 ") ", registers);
    if (launch[LAUNCH_HAS_REQUIRED_BLOCK]) {
        text_add(&text, "__block_size__(");
        add_extents(&text, launch + LAUNCH_REQUIRED_BLOCK);
        if (launch[LAUNCH_HAS_CLUSTER]) {
            text_add(&text, ", ");
            add_extents(&text, launch + LAUNCH_CLUSTER);
        }
        text_add(&text, ") ");
    }
    text_add(&text, "probe(unsigned order, volatile unsigned *sink) {\n"
                    "    if (order == 1) __trap();\n");
    if (launch[LAUNCH_STATIC_SHARED_BYTES])
        text_add(&text,
                 "    __shared__ volatile char bytes[%" PRId64 "];\n"
                 "    if (order == 3) *sink = bytes[*sink]++;\n",
                 launch[LAUNCH_STATIC_SHARED_BYTES]);
    if (registers > FREE_REGISTERS)
        text_add(&text, "%s", HOLD_REGISTERS);
    text_add(&text, "}\n");
    return (CudaSource){.text = text_string(&text)};
}
