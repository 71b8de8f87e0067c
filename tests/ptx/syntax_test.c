// Modules, names, places and limits.
#include <stdlib.h>
#include <unistd.h>

#include "model/front/ptx/ptx.h"
#include "tests/ptx/kernels.h"

#define HEADER ".version 8.4\n.target sm_90\n.address_size 64\n"

static PtxModule *open_text(Arena *arena, const char *text, Error *error) {
    return ptx_open(arena, source_from_text(arena, "test.ptx", text, strlen(text)), NULL, error);
}

static const char *repeated(Arena *arena, const char *text, size_t count) {
    Text all = {.arena = arena};
    while (count--)
        text_add(&all, "%s", text);
    return text_string(&all);
}

static void reads_what_inline_assembly_writes(void **state) {
    (void)state;
    CHECK_PTX(
        {"{.reg.b32 a,b;add.s32 a,%t,1;{.reg .b32 a; mov.b32 a,7; add.s32 b,a,a;} add.s32 %v,a,b;}",
         "i + 15"},
        {"add.s32 %v, %t, (1 << 4) | 0b11 + -0x1U * 2 + 010;", "i + 25"},
        {"add.f32 %f0, 0., 1.5e1; cvt.rzi.s32.f32 %v, %f0;", "15"},
        {"mov.b32 {_, %h0}, %e; cvt.s32.s16 %v, %h0; /* }; */", "i < 32 ? -1 : 0"},
        {"ld.nc.L1::no_allocate.global.L2::128B.u32 { %v }, [ %x + 8 ];", "-30"},
        {"add.s64 %d0, %x, 8; ld.global.u32 %v, [%d0+-4];", "-31"},
        {"mov.u32 %v, WARP_SZ; { bra L; mov.u32 %v, 1; L: } { bra L; mov.u32 %v, 2; L: }", "32"},
        {"setp.lt.s32 %p0|%p1, %e, 0;\r\nselp.s32 %v, 1, 2, %p1;\r\n", "i < 32 ? 2 : 1"});
}

static void names_the_cause_of_bad_text(void **state) {
    (void)state;
    CHECK_PTX({"add.s32 %v, %t, missing;", .verdict = "refused", "'missing' is not declared"},
              {"add.s32 %v, %t 1;", .verdict = "refused", "expected ',', but found '1'"},
              {"mov.u32 %v, 12abc;", .verdict = "refused", "not a number"},
              {"mov.u32 %v, 99999999999999999999;", .verdict = "refused", "not a number"},
              {"L: L: mov.u32 %v, 1;", .verdict = "refused", "'L' is declared twice"},
              {"{ mov.u32 %v, 1;", .verdict = "refused", "never closed"},
              {"mov.u32 %v, 1 / 0;", .verdict = "refused", "constant expression"},
              {"mov.u64 %v, 1;", .verdict = "refused", "the instruction 'mov.u64'"},
              {"add.s32.rn %v, %t, 1;", .verdict = "refused", "the instruction 'add.s32.rn'"},
              {"mov.u32 %v, %r10;", .verdict = "refused", "the register '%r10'"});
}

static void lists_all_that_is_not_supported(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Error error = {0};
    const PtxSample sample = {"tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%x, {%t}];\n"
                              "mov.u32 %v, %smid;\n"
                              "{ .param .b64 p; call.uni free, (p); }\n"
                              "tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%x, {%t}];",
                              .module = ".extern .func free(.param .b64 p);"};
    assert_null(load_sample(arena, &sample, &error));
    const char *at = error.message;
    const char *const LINES[] = {"ptx:7: the instruction 'tex.1d.v4.s32.s32'",
                                 "ptx:8: the register '%smid'", "ptx:9: a call of 'free'",
                                 "ptx:10: the instruction 'tex"};
    for (size_t index = 0; index < COUNT_OF(LINES); index++)
        assert_non_null(at = strstr(at, LINES[index]));
    arena_free(arena);
}

static void reads_only_what_the_kernel_uses(void **state) {
    (void)state;
    CHECK_PTX({"mov.u32 %v, 1;", "1",
               .module = ".global .texref unused; .entry other() { ?? \"}\" // }\n { !! } }\n"
                         ".section .debug_info { .b8 1 .b64 other }"});
}

static void refuses_input_past_its_limits(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Text calls = {.arena = arena};
    text_add(&calls, ".func f0() { ret; }\n");
    for (int level = 1; level <= 30; level++)
        text_add(&calls, ".func f%d() { call f%d; call f%d; ret; }\n", level, level - 1, level - 1);
    CHECK_PTX(
        {arena_format(arena, "%s%s", repeated(arena, "{", 300), repeated(arena, "}", 300)),
         .verdict = "refused", "limit of 200 levels"},
        {arena_format(arena, "mov.u32 %%v, %s1;", repeated(arena, "-", 300)), .verdict = "refused",
         "limit of 200 levels"},
        {"call f30;", .verdict = "refused", "limit of 500000 instructions", text_string(&calls)},
        {"ld.global.u32 %v, [big];", .verdict = "refused", "limit of 1048576 bytes",
         ".global .u32 big[2][1000000] = {{1}, {2}};"});
    arena_free(arena);
}

static void lists_entries_and_their_attributes(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Error error = {0};
    PtxModule *module = open_text(
        arena,
        HEADER ".entry b(.param .u32 n);\n.global .u64 keep = b;\n"
               ".entry a(.param .align 8 .b8 s[24], .param .u64 .ptr .global .align 1 p)\n"
               ".maxntid 128, 2 .minnctapersm 3 .reqnctapercluster 2 .explicitcluster {}\n"
               ".entry b(.param .u32 n) .reqntid 64 {}\n",
        &error);
    assert_int_equal(ptx_entry_count(module), 2);
    assert_string_equal(ptx_function_in(module, "keep"), "b");
    const PtxEntry *a = ptx_entry(module, "a", &error);
    assert_int_equal(a->parameters.items[0].size, 24);
    assert_int_equal(a->parameters.items[0].type, TYPE_VOID);
    assert_int_equal(a->parameters.items[1].align, 8);
    assert_memory_equal(a->max_block, ((uint32_t[]){128, 2, 1}), sizeof a->max_block);
    assert_true(a->min_blocks_per_sm == 3 && a->required_cluster[0] == 2 && a->needs_cluster);
    assert_int_equal(ptx_entry(module, "b", &error)->required_block[0], 64);
    assert_null(ptx_entry(module, "keep", &error));

    error = (Error){0};
    assert_null(open_text(arena, ".version 8.4\n.target sm_90\n.address_size 32\n", &error));
    assert_non_null(strstr(error.message, ".address_size 64"));
    arena_free(arena);
}

static void extracts_one_kernel(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Error error = {0};
    PtxModule *module = open_text(
        arena,
        HEADER ".const .u32 used = 1;\n.const .u32 spare = 2;\n.func f();\n"
               ".entry a() { .loc 1 2 3, function_name $S1, inlined_at 1 1 1\ncall f; }\n"
               ".entry other() {}\n.func f() { .reg .b32 r; ld.const.u32 r, [used]; }\n"
               ".file 1 \"a.cu\"\n.section .debug_str {\n$S0:\n.b8 7,0\n$S1:\n.b8 9,0\n}\n",
        &error);
    const char *text = ptx_extract(module, "a");
    assert_true(strstr(text, "used = 1") && strstr(text, ".func f();") &&
                strstr(text, "$S1:\n.b8 9,0"));
    assert_true(!strstr(text, "spare") && !strstr(text, "other") && !strstr(text, "$S0"));
    assert_int_equal(ptx_entry_count(open_text(arena, text, &error)), 1);
    arena_free(arena);
}

static void finds_the_names_in_symbols(void **state) {
    (void)state;
    static const char *const NAMES[][2] = {
        {"softmax", "softmax"},
        {"_Z4normPfi", "norm"},
        {"_ZL6kTable", "kTable"},
        {"_ZN3ops4normI6__halfLi128EEEvPT_", "ops::norm"},
        {"_ZN3ops5TilesINS_3RowILi2EEEE3runEv", "ops::Tiles::run"},
        {"_ZN12_GLOBAL__N_14fillEPf", "fill"},
        {"_ZZ9transposeILi32EEvPfE4tile", "tile"},
        {"_ZZN3ops4scanEvE7scratch_0", "scratch"},
        {"_ZTVN3ops5ShapeE", "ops::Shape::vtable"},
        {"_Z99short", "_Z99short"},
    };
    Arena *arena = arena_new();
    for (size_t at = 0; at < COUNT_OF(NAMES); at++)
        assert_string_equal(ptx_source_name(arena, NAMES[at][0]), NAMES[at][1]);
    arena_free(arena);
}

// The place of the load that follows `locations`, as "file:line" for each link of its chain.
static const char *chain_after(Arena *arena, const char *folder, const char *locations) {
    const PtxSample sample = {
        arena_format(arena, "%s\nld.global.u32 %%v, [%%x];", locations),
        .module = arena_format(
            arena, ".file 1 \"%s/own.cu\"\n.file 2 \"%s/cub/tool.cuh\"\n.file 3 \"gone.cu\"",
            folder, folder)};
    Error error = {0};
    Span span = {0};
    const Spec *spec = load_sample(arena, &sample, &error);
    assert_non_null(spec);
    array_each (stmt, &spec->statements)
        span = (*stmt)->kind == STMT_LOAD ? (*stmt)->span : span;
    Text text = {.arena = arena};
    text_add(&text, "%u:", span_locate(span).line);
    for (; span.source; span = span_caller(span))
        text_add(&text, " %s:%u", strrchr(span_locate_frame(span).path, '/') + 1,
                 span_locate_frame(span).line);
    return text_string(&text);
}

static void points_at_the_source(void **state) {
    (void)state;
    Arena *arena = arena_new();
    char folder[] = "/tmp/sliceproof-ptx-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *own = arena_format(arena, "%s/own.cu", folder),
               *library = arena_format(arena, "%s/cub", folder);
    const char *tool = arena_format(arena, "%s/tool.cuh", library);
    assert_true(folder_make(arena, library, &(Error){0}));
    assert_true(file_write(arena, own, "a\nb\nc\n", 6, &(Error){0}) &&
                file_write(arena, tool, "d\ne\n", 4, &(Error){0}));

    assert_string_equal(chain_after(arena, folder, ".loc 1 2 1\n.loc 1 0 1"), "2: own.cu:2");
    assert_string_equal(chain_after(arena, folder,
                                    ".loc 1 3 1\n.loc 1 1 1, function_name $S, inlined_at 1 3 1\n"
                                    ".loc 2 2 1, function_name $S+4, inlined_at 1 1 1"),
                        "1: tool.cuh:2 own.cu:1 own.cu:3");
    assert_string_equal(
        chain_after(arena, folder, ".loc 2 1 0 // tool.cuh:1:0 @[ tool.cuh:2:4 @[ own.cu:3:9 ] ]"),
        "3: tool.cuh:1 tool.cuh:2 own.cu:3");
    assert_string_equal(chain_after(arena, folder, ".loc 3 1 1"), "10: kernel.ptx:10");
    assert_true(unlink(own) == 0 && unlink(tool) == 0 && rmdir(library) == 0 && rmdir(folder) == 0);
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_inline_assembly_writes),
        cmocka_unit_test(names_the_cause_of_bad_text),
        cmocka_unit_test(lists_all_that_is_not_supported),
        cmocka_unit_test(reads_only_what_the_kernel_uses),
        cmocka_unit_test(refuses_input_past_its_limits),
        cmocka_unit_test(lists_entries_and_their_attributes),
        cmocka_unit_test(extracts_one_kernel),
        cmocka_unit_test(finds_the_names_in_symbols),
        cmocka_unit_test(points_at_the_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
