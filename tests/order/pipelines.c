// The files in pipelines/ are bodies of one PTX kernel. Each block takes `n` rows of 128 ints from
// x to y, by way of four tiles of one row each. Opening comments give the spec its `launch`, and
// more keys of `y` and `y_map`.
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/order/support.h"

// %x and %y are the block's first rows, and %from and %to the thread's places in them. %own is its
// place in the first tile, and %other that of a thread of another warp.
static const char PROLOGUE[] =
    ".version 8.4\n.target sm_90a\n.address_size 64\n"
    ".visible .entry pipeline(.param .u64 x, .param .u64 y, .param .u32 n,\n"
    "    .param .align 64 .b8 x_map[128], .param .align 64 .b8 y_map[128]) {\n"
    ".shared .align 128 .b8 tiles[2048]; .shared .align 8 .b8 barriers[64];\n"
    ".reg .pred %first, %leader, %low, %second, %long, %p, %q; .reg .f32 %f<4>;\n"
    ".reg .b32 %t, %block, %n, %row, %column, %mirror, %lane, %ones;\n"
    ".reg .b32 %tile, %own, %other, %full, %empty;\n"
    ".reg .b32 %k, %item, %stage, %parity, %at, %next, %bar, %v;\n"
    ".reg .b64 %x, %y, %from, %to, %x_map, %y_map, %g, %matrix;\n"
    "mov.u32 %t, %tid.x; mov.u32 %block, %ctaid.x; ld.param.u32 %n, [n];\n"
    "mul.lo.u32 %row, %block, %n; and.b32 %column, %t, 127; xor.b32 %mirror, %column, 127;\n"
    "ld.param.u64 %x, [x]; mad.wide.u32 %x, %row, 512, %x; mad.wide.u32 %from, %column, 4, %x;\n"
    "ld.param.u64 %y, [y]; mad.wide.u32 %y, %row, 512, %y; mad.wide.u32 %to, %column, 4, %y;\n"
    "{ .reg .b64 map; mov.b64 map, x_map; cvta.param.u64 %x_map, map; }\n"
    "{ .reg .b64 map; mov.b64 map, y_map; cvta.param.u64 %y_map, map; }\n"
    "mov.u32 %tile, tiles; mad.lo.u32 %own, %column, 4, %tile; mad.lo.u32 %other, %mirror, 4, "
    "%tile;\n"
    "mov.u32 %full, barriers; add.u32 %empty, %full, 32; mov.b32 %ones, 0x3c003c00;\n"
    "setp.eq.u32 %first, %t, 0; and.b32 %lane, %t, 31; setp.eq.u32 %leader, %lane, 0;\n"
    "setp.lt.u32 %low, %t, 32; setp.eq.u32 %second, %block, 1; setp.gt.u32 %long, %n, 3;\n"
    "mov.f32 %f0, 0.0; mov.f32 %f1, 0.0; mov.f32 %f2, 0.0; mov.f32 %f3, 0.0; mov.u32 %k, 0;\n";

const Spec *pipeline_spec(Arena *arena, const char *body, int most_rows) {
    char folder[] = "/tmp/sliceproof-pipeline-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("PATH", folder, true); // so that no ptxas has its say before the reader
    const char *path = arena_format(arena, "%s/pipeline.ptx", folder);
    const char *ptx = arena_format(arena, "%s%sret;\n}\n", PROLOGUE, body);
    const char *y_map = header_value(arena, body, "y_map");
    const char *yaml = arena_format(
        arena,
        "spec: 1\nsource: {file: pipeline.ptx, arguments: [x, y, n, x_map, y_map]}\n"
        "params: {n: {min: 1, max: %d}}\nbuffers:\n"
        "  x: {type: int, size: [2 * n, 128], init: random}\n"
        "  y: {type: int, size: [2 * n, 128], %s}\ntensor_maps:\n"
        "  x_map: {buffer: x, size: [128, 2 * n], strides: [512], box: [128, 1]}\n"
        "  y_map: {buffer: y, size: [128, 2 * n], %s}\nlaunch: %s\n",
        most_rows, header_value(arena, body, "y"), y_map ? y_map : "strides: [512], box: [128, 1]",
        header_value(arena, body, "launch"));
    Error error = {0};
    assert_true(file_write(arena, path, ptx, strlen(ptx), &error));
    const Spec *outline = spec_parse(
        arena, source_from_text(arena, path_beside(arena, path, "test.yaml"), yaml, strlen(yaml)),
        &(LoadOptions){0}, &error);
    SpecList specs =
        outline ? spec_for_proof(arena, outline, &(Control){0}, &error) : (SpecList){0};
    unlink(path);
    rmdir(folder);
    return specs.count ? specs.items[0] : NULL;
}

// ---- Mutants

// Each word may be replaced by its partner.
static const char *const KINDRED[][2] = {
    {"wait_group.read", "wait_group"},
    {"bulk.wait_group", "wait_group"},
    {"bulk.commit_group", "commit_group"},
    {"async.shared::cta", "async.global"},
    {"async;", "async.shared::cta;"},
    {"async;", "async.global;"},
    {"cluster.arrive;", "cluster.arrive.relaxed;"},
    {"barrier.cluster.wait", "bar.sync 0"},
    {"bar.sync 0", "bar.warp.sync -1"},
    {"bar.sync 0", "bar.sync 1, 128"},
    {"arrive.noinc", "arrive"},
    {"arrive.expect_tx.shared.b64 _,", "expect_tx.shared.b64"},
    {"ld.global", "ld.global.nc"},
    {"setp.lt", "setp.le"},
    {"%own", "%other"},
    {"%from", "%to"},
    {"%x_map", "%y_map"},
    {"%at", "%next"},
    {"%next", "%bar"},
    {"%k", "%item"},
    {"%first", "%leader"},
};

static const char *any_guard(Dice *dice) {
    return PICK(dice, "@%first ", "@!%first ", "@%leader ", "@%low ", "@!%low ", "@%second ",
                "@%long ", "@!%long ", "@%p ", "@!%p ");
}

static const char *any_instruction(Dice *dice) {
    return PICK(dice, "bar.sync 0;", "bar.warp.sync -1;", "fence.proxy.async;",
                "cp.async.commit_group;", "cp.async.wait_group 1;", "cp.async.wait_all;",
                "cp.async.bulk.commit_group;", "cp.async.bulk.wait_group.read 0;",
                "wgmma.commit_group.sync.aligned;", "wgmma.wait_group.sync.aligned 0;",
                "barrier.cluster.arrive; barrier.cluster.wait;", "ld.shared.u32 %v, [%other];",
                "st.shared.u32 [%own], %t;", "ld.global.u32 %v, [%to];", "st.global.u32 [%to], %t;",
                "mbarrier.inval.shared.b64 [%full];", "mov.f32 %f0, 1.0;", "exit;");
}

static const char *with_kindred_word(Arena *arena, Dice *dice, const char *line) {
    for (size_t tries = 0; tries < 4 * COUNT_OF(KINDRED); tries++) {
        const char *const *pair = KINDRED[roll(dice, COUNT_OF(KINDRED))];
        int side = roll(dice, 2);
        const char *at = strstr(line, pair[side]);
        if (at)
            return arena_format(arena, "%.*s%s%s", (int)(at - line), line, pair[!side],
                                at + strlen(pair[side]));
    }
    return line;
}

static const char *with_other_number(Arena *arena, Dice *dice, const char *line) {
    const char *chosen = NULL;
    int count = 0;
    for (const char *at = line; *at; at++)
        if (strchr(" +", *at) && isdigit((unsigned char)at[1]) && !roll(dice, ++count))
            chosen = at + 1;
    if (!chosen)
        return line;
    char *end;
    long number = strtol(chosen, &end, 0);
    long others[] = {number < 8 ? number + 1 : number * 2,
                     number < 8 ? labs(number - 1) : number / 2};
    return arena_format(arena, "%.*s%ld%s", (int)(chosen - line), line, others[roll(dice, 2)], end);
}

static void mutate_line(Arena *arena, Dice *dice, Strings *lines, int first) {
    int count = (int)lines->count, at = first + roll(dice, count - first);
    const char *line = lines->items[at], *bare = *line == '@' ? strchr(line, ' ') + 1 : line;
    const char **place = &lines->items[at];
    int other = at + roll(dice, 7) - 3;
    other = other < first ? first : other >= count ? count - 1 : other;
    switch (roll(dice, 8)) {
    case 0: *place = ""; break;
    case 1: *place = arena_format(arena, "%s %s", line, lines->items[other]); break;
    case 2:
        *place = "";
        lines->items[other] = arena_format(arena, "%s %s", lines->items[other], line);
        break;
    case 3: *place = arena_format(arena, "%s%s", roll(dice, 4) ? any_guard(dice) : "", bare); break;
    case 4:
        *place = arena_format(arena, "%s %s%s", line, roll(dice, 2) ? any_guard(dice) : "",
                              any_instruction(dice));
        break;
    case 5: *place = with_kindred_word(arena, dice, line); break;
    default: *place = with_other_number(arena, dice, line); break;
    }
}

const char *mutate_pipeline(Arena *arena, Dice *dice, const char *body) {
    Strings lines = {0};
    int comments = 0;
    for (const char *at = body; *at; at = strchr(at, '\n') + 1) {
        array_push(arena, &lines, arena_string(arena, at, strcspn(at, "\n")));
        comments += *at == '/';
    }
    do
        mutate_line(arena, dice, &lines, comments);
    while (!roll(dice, 3));
    Text text = {.arena = arena};
    array_each (line, &lines)
        text_add(&text, "%s\n", *line);
    return text_string(&text);
}
