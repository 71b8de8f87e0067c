#include "model/ir/check.h"

static const struct {
    const char *name, *meaning;
} checks[CHECK_COUNT] = {
    [CHECK_LIMITS] = {"limits", "every target accepts the launch"},
    [CHECK_PADDING] = {"padding", "the block is the compute threads plus whole rows of padding"},
    [CHECK_ROLES] = {"roles", "roles lie inside the grid and share no thread or warp"},
    [CHECK_REGISTERS] = {"registers", "the roles' register counts are legal and fit the block"},
    [CHECK_OVERFLOW] = {"overflow", "no arithmetic is undefined, and no wrapped value is used"},
    [CHECK_BOUNDS] = {"bounds", "every access stays inside its buffer"},
    [CHECK_ALIGNMENT] = {"alignment", "every access is aligned to its type"},
    [CHECK_COVERAGE] = {"coverage", "every element that must be written or read is"},
    [CHECK_OVERLAP] = {"overlap", "no element is written or read more often than allowed"},
    [CHECK_ASSERT] = {"assert", "every assert and every prove line is true"},
    [CHECK_RACE] = {"race", "conflicting accesses are ordered under every schedule"},
    [CHECK_DEADLOCK] = {"deadlock", "every wait returns under every schedule"},
    [CHECK_UNINITIALIZED] = {"uninitialized", "no value is used that nothing wrote"},
    [CHECK_RESULT] = {"result", "every element holds what is expected"},
    [CHECK_HARDWARE] = {"hardware", "the GPU and the simulator agree"},
};

const char *check_name(Check check) {
    return checks[check].name;
}

const char *check_meaning(Check check) {
    return checks[check].meaning;
}
