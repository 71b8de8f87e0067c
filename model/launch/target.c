#include "model/launch/target.h"

#include <string.h>

#define KIB 1024

static const char documented[] = "documented";
static const char partly_unsure[] = "documented; clusters above 8 are not confirmed, so refused";

// clang-format off
static const Target targets[] = {
    //                              SMs, threads, blocks; shared: SM, block, reserve, unit; clusters
    {"sm_70",  documented,      70,   0, 2048, 32,  96 * KIB,  96 * KIB,    0, 256, 0,  0,   0, 0},
    {"sm_75",  documented,      75,   0, 1024, 16,  64 * KIB,  64 * KIB,    0, 256, 0,  0,   0, 0},
    {"sm_80",  documented,      80,   0, 2048, 32, 164 * KIB, 163 * KIB, 1024, 128, 0,  0,   0, 0},
    {"sm_86",  documented,      86,   0, 1536, 16, 100 * KIB,  99 * KIB, 1024, 128, 0,  0,   0, 0},
    {"sm_87",  documented,      87,   0, 1536, 16, 164 * KIB, 163 * KIB, 1024, 128, 0,  0,   0, 0},
    {"sm_89",  documented,      89,   0, 1536, 24, 100 * KIB,  99 * KIB, 1024, 128, 0,  0,   0, 0},
    {"sm_90",  "measured on an H100",
                                90,   0, 2048, 32, 228 * KIB, 227 * KIB, 1024, 128, 8, 16,   0, 0},
    {"sm_100", documented,     100,   0, 2048, 32, 228 * KIB, 227 * KIB, 1024, 128, 8, 16,   0, 0},
    {"sm_103", partly_unsure,  103,   0, 2048, 32, 228 * KIB, 227 * KIB, 1024, 128, 8,  8,   0, 0},
    {"sm_110", partly_unsure,  110,   0, 1536, 24, 228 * KIB, 227 * KIB, 1024, 128, 8,  8,   0, 0},
    {"sm_120", partly_unsure,  120,   0, 1536, 24, 100 * KIB,  99 * KIB, 1024, 128, 8,  8,   0, 0},
    {"h100",   "measured",      90, 132, 2048, 32, 228 * KIB, 227 * KIB, 1024, 128, 8, 16, 120, 0},
    {"h200",   "SM count documented; the rest measured on an H100",
                                90, 132, 2048, 32, 228 * KIB, 227 * KIB, 1024, 128, 8, 16, 120, 0},
    {"mlir-nvgpu", "documented: block and grid limits only", .grid_total = INT32_MAX},
};
// clang-format on

size_t target_count(void) {
    return COUNT_OF(targets);
}

const Target *target_at(size_t index) {
    return &targets[index];
}

const Target *target_find(const char *name) {
    for (const Target *target = targets; target < targets + COUNT_OF(targets); target++) {
        size_t length = strlen(target->name);
        if (strncmp(name, target->name, length) != 0)
            continue;
        // sm_90a and sm_100f add instructions to their architecture, and keep its limits.
        bool has_variants = target->architecture >= 90 && !target->sm_count;
        if (!name[length] || (has_variants && strchr("af", name[length]) && !name[length + 1]))
            return target;
    }
    return NULL;
}
