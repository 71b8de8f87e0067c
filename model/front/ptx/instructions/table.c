// Every instruction that is supported, as one row for each way of reading it.
#include <string.h>

#include "model/front/ptx/instructions/matrices.h"

enum {
    ON_PAIRS_TOO = ON_INTEGERS | ON_INT16_PAIR,
    ON_HALF_FLOAT = ON_HALF | ON_FLOAT,
    ON_FULL_FLOATS = ON_FLOAT | ON_DOUBLE,
    ON_VALUES = ON_INTEGERS | ON_FLOATS,
};

// name, types, how many of them, the least and the most operands, handler, variant
static const InstructionRow ROWS[] = {
    {"mov", ON_PREDICATE | ON_SCALARS, 1, 2, 2, ptx_move, 0},
    {"add", ON_PAIRS_TOO, 1, 3, 3, ptx_add, OP_ADD},
    {"addc", ON_WORDS, 1, 3, 3, ptx_add, OP_ADD},
    {"sub", ON_INTEGERS, 1, 3, 3, ptx_add, OP_SUBTRACT},
    {"subc", ON_WORDS, 1, 3, 3, ptx_add, OP_SUBTRACT},
    {"mul", ON_INTEGERS, 1, 3, 3, ptx_multiply, 0},
    {"mad", ON_INTEGERS, 1, 4, 4, ptx_multiply, 0},
    {"madc", ON_WORDS, 1, 4, 4, ptx_multiply, 0},
    {"mul24", ON_INT32, 1, 3, 3, ptx_multiply_24, 0},
    {"mad24", ON_INT32, 1, 4, 4, ptx_multiply_24, 0},
    {"div", ON_INTEGERS, 1, 3, 3, ptx_divide, OP_DIVIDE},
    {"rem", ON_INTEGERS, 1, 3, 3, ptx_divide, OP_REMAINDER},
    {"min", ON_PAIRS_TOO, 1, 3, 3, ptx_extreme, OP_MIN},
    {"max", ON_PAIRS_TOO, 1, 3, 3, ptx_extreme, OP_MAX},
    {"neg", ON_INTEGERS, 1, 2, 2, ptx_negate, 0},
    {"abs", ON_INTEGERS, 1, 2, 2, ptx_absolute, 0},
    {"sad", ON_INTEGERS, 1, 4, 4, ptx_absolute_difference, 0},
    {"dp4a", ON_INT32, 2, 4, 4, ptx_dot_product, 4},
    {"dp2a", ON_INT32, 2, 4, 4, ptx_dot_product, 2},

    {"and", ON_INTEGERS, 1, 3, 3, ptx_logic, OP_AND},
    {"or", ON_INTEGERS, 1, 3, 3, ptx_logic, OP_OR},
    {"xor", ON_INTEGERS, 1, 3, 3, ptx_logic, OP_XOR},
    {"not", ON_INTEGERS, 1, 2, 2, ptx_logic, OP_COMPLEMENT},
    {"and", ON_PREDICATE, 1, 3, 3, ptx_predicate_logic, OP_BOTH},
    {"or", ON_PREDICATE, 1, 3, 3, ptx_predicate_logic, OP_EITHER},
    {"xor", ON_PREDICATE, 1, 3, 3, ptx_predicate_logic, OP_XOR},
    {"not", ON_PREDICATE, 1, 2, 2, ptx_predicate_logic, OP_NOT},
    {"cnot", ON_INTEGERS, 1, 2, 2, ptx_logical_not, 0},
    {"lop3", ON_INT32, 1, 5, 6, ptx_lookup_logic, 0},
    {"shl", ON_INTEGERS, 1, 3, 3, ptx_shift, OP_SHIFT_LEFT},
    {"shr", ON_INTEGERS, 1, 3, 3, ptx_shift, OP_SHIFT_RIGHT},
    {"shf", ON_INT32, 1, 4, 4, ptx_funnel_shift, 0},
    {"popc", ON_WORDS, 1, 2, 2, ptx_count_bits, INTRINSIC_POPCOUNT},
    {"clz", ON_WORDS, 1, 2, 2, ptx_count_bits, INTRINSIC_LEADING_ZEROS},
    {"brev", ON_WORDS, 1, 2, 2, ptx_count_bits, INTRINSIC_REVERSE_BITS},
    {"bfind", ON_WORDS, 1, 2, 2, ptx_find_top_bit, 0},
    {"fns", ON_INT32, 1, 4, 4, ptx_find_nth_bit, 0},
    {"prmt", ON_INT32, 1, 4, 4, ptx_permute, 0},
    {"bfe", ON_WORDS, 1, 4, 4, ptx_extract_field, 0},
    {"bfi", ON_WORDS, 1, 5, 5, ptx_insert_field, 0},
    {"bmsk", ON_INT32, 1, 3, 3, ptx_make_mask, 0},
    {"szext", ON_INT32, 1, 3, 3, ptx_extend_field, 0},

    {"add", ON_FLOATS, 1, 3, 3, ptx_float_arithmetic, INTRINSIC_ADD},
    {"sub", ON_FLOATS, 1, 3, 3, ptx_float_arithmetic, INTRINSIC_SUBTRACT},
    {"mul", ON_FLOATS, 1, 3, 3, ptx_float_arithmetic, INTRINSIC_MULTIPLY},
    {"fma", ON_FLOATS, 1, 4, 4, ptx_float_arithmetic, INTRINSIC_FMA},
    {"mad", ON_FULL_FLOATS, 1, 4, 4, ptx_float_arithmetic, INTRINSIC_FMA},
    {"neg", ON_FLOATS, 1, 2, 2, ptx_float_arithmetic, INTRINSIC_NEGATE},
    {"abs", ON_FLOATS, 1, 2, 2, ptx_float_arithmetic, INTRINSIC_ABS},
    {"min", ON_FLOATS, 1, 3, 4, ptx_float_extreme, INTRINSIC_MIN},
    {"max", ON_FLOATS, 1, 3, 4, ptx_float_extreme, INTRINSIC_MAX},
    {"div", ON_FULL_FLOATS, 1, 3, 3, ptx_float_function, INTRINSIC_DIV_APPROX},
    {"rcp", ON_FULL_FLOATS, 1, 2, 2, ptx_float_function, INTRINSIC_RCP_APPROX},
    {"sqrt", ON_FULL_FLOATS, 1, 2, 2, ptx_float_function, INTRINSIC_SQRT_APPROX},
    {"rsqrt", ON_FULL_FLOATS, 1, 2, 2, ptx_float_function, INTRINSIC_RSQRT_APPROX},
    {"ex2", ON_HALF_FLOAT, 1, 2, 2, ptx_float_function, INTRINSIC_EX2},
    {"tanh", ON_HALF_FLOAT, 1, 2, 2, ptx_float_function, INTRINSIC_TANH},
    {"lg2", ON_FLOAT, 1, 2, 2, ptx_float_function, INTRINSIC_LG2},
    {"sin", ON_FLOAT, 1, 2, 2, ptx_float_function, INTRINSIC_SIN},
    {"cos", ON_FLOAT, 1, 2, 2, ptx_float_function, INTRINSIC_COS},
    {"copysign", ON_FULL_FLOATS, 1, 3, 3, ptx_copy_sign, 0},
    {"testp", ON_FULL_FLOATS, 1, 2, 2, ptx_test_float, 0},

    {"setp", ON_VALUES, 1, 3, 4, ptx_set_predicate, 0},
    {"set", ON_VALUES, 2, 3, 4, ptx_set_value, 0},
    {"selp", ON_VALUES, 1, 4, 4, ptx_select_value, 0},
    {"slct", ON_VALUES, 2, 4, 4, ptx_select_by_sign, 0},
    {"cvt", ON_SCALARS | ON_FP8_PAIR, 2, 2, 3, ptx_convert, 0},
    {"cvt", ON_FLOAT, 1, 2, 2, ptx_convert, 0}, // to .tf32
    {"cvt", ON_INT8 | ON_INT32, 3, 4, 4, ptx_convert_and_pack, 0},
    {"cvt", ON_INT32, 2, 4, 4, ptx_convert_and_pack, 0}, // to 4 or 2 bits

    {"ld", ON_SCALARS, 1, 2, 3, ptx_load, 0},
    {"ldu", ON_SCALARS, 1, 2, 2, ptx_load, 0},
    {"st", ON_SCALARS, 1, 2, 3, ptx_store, 0},
    {"atom", ON_VALUES, 1, 3, 5, ptx_atomic, true},
    {"red", ON_VALUES, 1, 2, 3, ptx_atomic, false},
    {"cvta", ON_WORDS, 1, 2, 2, ptx_convert_address, 0},
    {"isspacep", ON_NOTHING, 0, 2, 2, ptx_test_space, 0},
    {"prefetch", ON_NOTHING, 0, 1, 1, ptx_cache_hint, false},
    {"prefetchu", ON_NOTHING, 0, 1, 1, ptx_cache_hint, false},
    {"applypriority", ON_NOTHING, 0, 2, 2, ptx_cache_hint, false},
    {"createpolicy", ON_INT64, 1, 1, 4, ptx_cache_hint, true},

    {"shfl", ON_INT32, 1, 5, 5, ptx_shuffle, 0},
    {"vote", ON_PREDICATE | ON_INT32, 1, 3, 3, ptx_vote, 0},
    {"match", ON_WORDS, 1, 3, 3, ptx_match, 0},
    {"redux", ON_INT32, 1, 3, 3, ptx_reduce, 0},
    {"activemask", ON_INT32, 1, 1, 1, ptx_active_mask, 0},
    {"bar", ON_NOTHING, 0, 1, 2, ptx_barrier, true}, // the variant says that it is .aligned
    {"bar", ON_PREDICATE | ON_INT32, 1, 3, 4, ptx_barrier, true},
    {"barrier", ON_NOTHING, 0, 1, 2, ptx_barrier, false},
    {"barrier", ON_PREDICATE | ON_INT32, 1, 3, 4, ptx_barrier, false},

    {"mma", ON_OWN_TYPES, 0, 4, 4, ptx_mma, 0},
    {"wmma", ON_OWN_TYPES, 0, 2, 4, ptx_wmma, 0},
    {"wgmma", ON_OWN_TYPES, 0, 0, 8, ptx_wgmma, 0},
    {"ldmatrix", ON_OWN_TYPES, 0, 2, 2, ptx_load_matrix, 0},
    {"stmatrix", ON_OWN_TYPES, 0, 2, 2, ptx_store_matrix, 0},
    {"movmatrix", ON_OWN_TYPES, 0, 2, 2, ptx_move_matrix, 0},

    {"elect", ON_NOTHING, 0, 2, 2, ptx_elect, 0},
    {"setmaxnreg", ON_INT32, 1, 1, 1, ptx_set_registers, 0},

    {"cp", ON_NOTHING, 0, 0, 6, ptx_copy, 0},
    {"cp", ON_INT64, 1, 1, 1, ptx_arrive_after_copies, 0},
    {"cp", ON_VALUES, 1, 3, 5, ptx_copy, 0}, // which reduces
    {"tensormap", ON_WORDS, 1, 2, 3, ptx_make_map, 0},
    {"tensormap", ON_NOTHING, 0, 3, 3, ptx_make_map, 0},
    {"mbarrier", ON_INT64, 1, 1, 4, ptx_mbarrier, 0},
    {"membar", ON_NOTHING, 0, 0, 0, ptx_membar, 0},
    {"fence", ON_NOTHING, 0, 0, 2, ptx_fence, 0},
    {"barrier", ON_NOTHING, 0, 0, 0, ptx_cluster_barrier, 0},
    {"mapa", ON_WORDS, 1, 3, 3, ptx_map_address, 0},
    {"getctarank", ON_WORDS, 1, 2, 2, ptx_rank_of_address, 0},

    {"call", ON_NOTHING, 0, 1, 4, ptx_external_call, 0},
    {"brx", ON_NOTHING, 0, 2, 2, ptx_check_case, 0},
    {"trap", ON_NOTHING, 0, 0, 0, ptx_trap, 0},
    {"griddepcontrol", ON_NOTHING, 0, 0, 0, ptx_scheduling_hint, 0},
    {"nanosleep", ON_INT32, 1, 1, 1, ptx_scheduling_hint, 0},
    {"pmevent", ON_NOTHING, 0, 1, 1, ptx_scheduling_hint, 0},
};

static TypeClass class_of(const DataType *type) {
    switch (type->element) {
    case TYPE_BOOL: return ON_PREDICATE;
    case TYPE_I8:
    case TYPE_U8: return ON_INT8;
    case TYPE_I16:
    case TYPE_U16: return type->count == 2 ? ON_INT16_PAIR : ON_INT16;
    case TYPE_I32:
    case TYPE_U32: return ON_INT32;
    case TYPE_I64:
    case TYPE_U64: return ON_INT64;
    case TYPE_E4M3:
    case TYPE_E5M2: return ON_FP8_PAIR;
    case TYPE_F16:
    case TYPE_BF16: return ON_HALF;
    case TYPE_F32: return ON_FLOAT;
    case TYPE_F64: return ON_DOUBLE;
    default: return ON_NOTHING;
    }
}

// Takes the instruction's types too.
static const InstructionRow *find_row(Translator *t) {
    const Instruction *at = t->at;
    unsigned classes = 0, count = 0;
    uint32_t all = t->untaken;
    memset(t->types, 0, sizeof t->types);
    for (unsigned index = 0; index < at->qualifier_count && count < MAX_INSTRUCTION_TYPES;
         index++) {
        const DataType *type = ptx_data_type(at->qualifiers[index]);
        if (!type)
            continue;
        t->types[count++] = type;
        t->untaken &= ~(UINT32_C(1) << index);
        classes |= class_of(type);
    }
    for (const InstructionRow *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++) {
        bool takes_own = row->classes == ON_OWN_TYPES;
        if (row->name[0] != at->name[0] || at->operands.count < row->min_operands ||
            at->operands.count > row->max_operands || strcmp(row->name, at->name) != 0 ||
            !(takes_own || (row->type_count == count && !(classes & ~row->classes))))
            continue;
        t->untaken = takes_own ? all : t->untaken;
        return row;
    }
    return NULL;
}

void ptx_translate_instruction(Translator *t) {
    t->untaken = (UINT32_C(1) << t->at->qualifier_count) - 1;
    t->is_refused = false;
    t->row = find_row(t);
    if (t->row)
        t->row->handle(t);
    if (!t->row || t->untaken)
        ptx_refuse(t, NULL);
    ptx_assign_results(t);
}

bool ptx_take(Translator *t, const char *qualifier) {
    return ptx_take_one(t, &qualifier, 1) == 0;
}

int ptx_take_one(Translator *t, const char *const qualifiers[], size_t count) {
    for (uint32_t rest = t->untaken; rest; rest &= rest - 1)
        for (size_t at = 0; at < count; at++)
            if (strcmp(t->at->qualifiers[__builtin_ctz(rest)], qualifiers[at]) == 0) {
                t->untaken &= ~(rest & -rest);
                return (int)at;
            }
    return -1;
}

void ptx_refuse(Translator *t, const char *what) {
    if (t->is_refused)
        return;
    t->is_refused = true;
    Text text = {.arena = t->builder->arena};
    text_add(&text, "the instruction '%s", t->at ? t->at->name : "");
    for (unsigned at = 0; t->at && at < t->at->qualifier_count; at++)
        text_add(&text, "%s", t->at->qualifiers[at]);
    text_add(&text, "'");
    ptx_add_refusal(t->refusals, t->span, what ? what : text_string(&text));
}
