// What the handlers of instructions share. Each reads its operands, takes the qualifiers that it
// knows, and gives its results. A qualifier that is left over refuses the instruction.
#pragma once

#include "model/front/ptx/draft.h"
#include "model/ir/bits.h"

typedef struct Translator Translator;
typedef struct InstructionRow InstructionRow;
typedef void Handler(Translator *t);

// Sets of types.
typedef enum TypeClass {
    ON_NOTHING = 1 << 0,
    ON_PREDICATE = 1 << 1,
    ON_INT8 = 1 << 2,
    ON_INT16 = 1 << 3,
    ON_INT32 = 1 << 4,
    ON_INT64 = 1 << 5,
    ON_INT16_PAIR = 1 << 6,
    ON_HALF = 1 << 7, // f16 and bf16, alone or in pairs
    ON_FLOAT = 1 << 8,
    ON_DOUBLE = 1 << 9,
    ON_FP8_PAIR = 1 << 10,
    ON_OWN_TYPES = 1 << 11, // the handler takes them itself
    ON_WORDS = ON_INT32 | ON_INT64,
    ON_INTEGERS = ON_INT16 | ON_WORDS,
    ON_FLOATS = ON_HALF | ON_FLOAT | ON_DOUBLE,
    ON_SCALARS = ON_INT8 | ON_INTEGERS | ON_FLOATS,
} TypeClass;

struct InstructionRow {
    const char *name;
    unsigned classes; // each of the instruction's types is in one of these
    uint8_t type_count, min_operands, max_operands;
    Handler *handle;
    unsigned variant; // tells a handler which of its rows this is, often as an Op
};

// A part of a parameter, with the value that it holds.
typedef ARRAY(ArgumentPiece) Pieces;

// A .param variable. It has no memory: a load finds the pieces that were given or stored.
typedef struct Parameter {
    const Symbol *symbol;
    const char *name; // for messages
    Pieces pieces;
    bool is_kernel_argument;
    const Expr *last_stored;
    const Expr *copy; // of a kernel argument: its local address, once that has been asked for
} Parameter;

// The bits of a value that come from bytes which an argument lacks, and those that come from data.
typedef struct Gaps {
    uint64_t missing, given;
} Gaps;

// What is known of a variable of the draft.
typedef struct Definition {
    const Expr *value;    // if it is assigned once, from values that never change; or NULL
    uint32_t first, size; // if it is assigned once: the nodes that this dominates, as in Node
    Parameter *within;    // the kernel argument that it is an offset into, or NULL
    Gaps gaps;            // if it is assigned once
    bool is_mapped;       // it may be made from the result of a mapa
} Definition;

typedef struct FrameSlot {
    const Expr *read; // of a register
    Parameter *parameter;
} FrameSlot;

typedef struct PendingResult {
    const Operand *operand;
    const Expr *value;
} PendingResult;

// A tensor map that the kernel has published.
typedef struct MadeMap {
    PtxTensorMap map;
    const Expr *address; // the buffer or the register that says where; or NULL
    const Node *node;
} MadeMap;

enum { MAX_INSTRUCTION_TYPES = 3 };

struct Translator {
    Draft *draft;
    Builder *builder;
    Reader *reader;
    Refusals *refusals;
    FrameSlot *slots;
    ARRAY(Definition) definitions; // from the draft's first variable on
    Names objects;                 // the start of each variable's buffer
    const Expr *carry, *choices[PTX_MAX_TANGLED_LOOPS];
    const CallFrame *kernel;
    Block prologue;          // runs before all else
    bool has_gaps;           // some variable does
    bool has_mapa;           // one has been read
    PtxTensorMap staged_map; // the fields that have been set since the last of `made_maps`
    ARRAY(MadeMap) made_maps;

    const Node *node;
    const CallFrame *frame;
    Span span, uninlined_span; // the second is without the frame's calls
    const CallFrame *span_frame;

    const Instruction *at;
    const InstructionRow *row;
    const DataType *types[MAX_INSTRUCTION_TYPES]; // in the order in which they are written
    uint32_t untaken;                             // bit i stands for qualifier i
    ARRAY(PendingResult) results;
    bool is_refused;
};

// table.c

// Writes the current instruction, without its guard.
void ptx_translate_instruction(Translator *t);
bool ptx_take(Translator *t, const char *qualifier);
// The index of the one that is there, or -1.
int ptx_take_one(Translator *t, const char *const qualifiers[], size_t count);
#define PTX_TAKE_ONE(t, ...)                                                                       \
    ptx_take_one(t, (const char *const[]){__VA_ARGS__},                                            \
                 COUNT_OF(((const char *const[]){__VA_ARGS__})))
// Refuses the current instruction, by its name if `what` is NULL.
void ptx_refuse(Translator *t, const char *what);

// operands.c

const Operand *ptx_operand(const Translator *t, size_t index); // OPERAND_NONE past the last
bool ptx_mentions(const Operand *operand, const Symbol *symbol);
// The operand's bits, as a value of `type`. A wider register is cut.
const Expr *ptx_read(Translator *t, const Operand *operand, Type type);
const Expr *ptx_source(Translator *t, size_t index, Type type);
// One element of an operand of a type such as .f16x2; for any other type, the whole.
const Expr *ptx_source_element(Translator *t, size_t index, const DataType *type, unsigned element);
// The instruction's results are assigned once it has read all its operands. A wider register gets
// the value extended by its sign.
void ptx_write(Translator *t, const Operand *operand, const Expr *value);
void ptx_result(Translator *t, const Expr *value); // into the first operand
void ptx_assign_results(Translator *t);
// The items of a group of this kind, or else the operand itself. Refuses any other count.
const Operand *ptx_items(Translator *t, const Operand *operand, OperandKind kind, unsigned count);
bool ptx_is_never_written(const Operand *operand);
FrameSlot *ptx_slot(Translator *t, const CallFrame *frame, const Symbol *symbol);

// values.c

const Expr *ptx_number(Translator *t, Type type, uint64_t bits);
// An operation of the first operand's type, or a comparison. `second` may be NULL.
const Expr *ptx_op(Translator *t, Op op, const Expr *first, const Expr *second);
// The same with a constant, which has the first operand's type unless it counts a shift.
const Expr *ptx_op_by(Translator *t, Op op, const Expr *first, uint64_t second);
const Expr *ptx_select(Translator *t, const Expr *condition, const Expr *yes, const Expr *no);
const Expr *ptx_cast(Translator *t, Type type, const Expr *value);    // OP_CONVERT
const Expr *ptx_bitcast(Translator *t, Type type, const Expr *value); // between types of one size
const Expr *ptx_bits(Translator *t, const Expr *value);               // as an unsigned integer
// An integer in at least 32 bits, as the IR's arithmetic needs it.
const Expr *ptx_promoted(Translator *t, const Expr *value);
const Expr *ptx_intrinsic(Translator *t, Intrinsic how, Type type, const Expr *first,
                          const Expr *second, const Expr *third);
// A variable that the caller's next statement assigns, and that nothing else does.
VariableId ptx_temporary(Translator *t, Type type);
// The value in a variable of its own, unless it is a leaf: for using it more than once.
const Expr *ptx_keep(Translator *t, const Expr *value);
const Expr *ptx_variable(Translator *t, Type type); // one that may be assigned many times
void ptx_assign(Translator *t, VariableId variable, const Expr *value, bool is_only_assignment);
Definition *ptx_definition(Translator *t, VariableId variable); // NULL for a host variable
// What a variable was assigned, if that holds here; any other expression is returned as it is.
const Expr *ptx_look_through(Translator *t, const Expr *value);
bool ptx_is_constant(Translator *t, const Expr *value, uint64_t *bits);
void ptx_require(Translator *t, Check check, const Expr *condition, const char *message);

// packing.c

// A mask of the bits that can be 1.
uint64_t ptx_possible_bits(Translator *t, const Expr *value);
// The parts side by side, the first in the lowest bits.
const Expr *ptx_pack(Translator *t, const Expr *const parts[], unsigned count);
// The bits from `first` on, as a value of `type`.
const Expr *ptx_slice(Translator *t, const Expr *value, unsigned first, Type type);
// The same if they are one whole part of a packed value; otherwise NULL.
const Expr *ptx_packed_part(Translator *t, const Expr *value, unsigned first, Type type);

// gaps.c

// A variable with this value, of which some bits stand for bytes that were not given.
const Expr *ptx_with_gaps(Translator *t, const Expr *value, uint64_t missing);
Gaps ptx_gaps_in(Translator *t, const Expr *value);
// Whether the bits from `first` on, as many as `type` has, come from such bytes alone.
bool ptx_is_gap(Translator *t, const Expr *value, unsigned first, Type type);

// memory.c

// Takes the state space, and gives the generic address of an operand in brackets.
const Expr *ptx_access_address(Translator *t, size_t index);
// Takes the next qualifier that names a state space. STATE_GENERIC if there is none.
StateSpace ptx_take_space(Translator *t);
void ptx_take_cache_hints(Translator *t);
const Expr *ptx_generic_address(Translator *t, const Operand *operand, StateSpace space);
// The pointer that an operand in brackets gives.
const Expr *ptx_pointer_operand(Translator *t, size_t index, StateSpace space);

// copies.c

// st.async and red.async, of `width` elements. `reduction` is an AtomicKind, or -1.
void ptx_send_to_block(Translator *t, StateSpace space, unsigned width, int reduction);

// made_maps.c

bool ptx_makes_map(const Instruction *instruction);
// The map that has been published at this address on every way here, with its checks. Or false.
bool ptx_find_made_map(Translator *t, const Expr *address, PtxTensorMap *map);

// warps.c

// A 32-bit operand as the int64_t that statements take.
const Expr *ptx_count_operand(Translator *t, size_t index);
void ptx_add_sync(Translator *t, Sync sync);

// clusters.c

const Expr *ptx_cluster_extent(Translator *t, int axis);
const Expr *ptx_cluster_position(Translator *t, int axis);
const Expr *ptx_cluster_rank(Translator *t);
// Whether a value may be made from the result of a mapa, without a way through memory.
bool ptx_is_mapped(Translator *t, const Expr *value);
// These take a generic address in shared memory.
const Expr *ptx_is_in_own_block(Translator *t, const Expr *address);
void ptx_require_own_block(Translator *t, const Expr *address);

// objects.c

// A variable's address in its own state space, as uint64_t.
const Expr *ptx_address_of(Translator *t, const Symbol *variable);
const Expr *ptx_to_generic(Translator *t, StateSpace space, const Expr *address);
const Expr *ptx_from_generic(Translator *t, StateSpace space, const Expr *address);
const Expr *ptx_pointer_at(Translator *t, const Expr *generic_address);
// The text of the initialized variable that a generic address points to, or NULL.
const char *ptx_string_at(Translator *t, const Expr *address);

// parameters.c

Parameter *ptx_parameter(Translator *t, const CallFrame *frame, const Symbol *symbol);
void ptx_bind_arguments(Translator *t, const CallFrame *kernel);
const Expr *ptx_load_parameter(Translator *t, const Parameter *parameter, const Expr *offset,
                               Type type);
void ptx_store_parameter(Translator *t, Parameter *parameter, uint64_t offset, const Expr *value);
// The kernel argument that an address is an offset into, or NULL.
Parameter *ptx_parameter_within(Translator *t, const Expr *address);
// Copies it to local memory, and returns the copy's local address.
const Expr *ptx_spill_parameter(Translator *t, Parameter *parameter);
// Whether a generic address is that of this byte of the kernel's arguments; often a constant.
const Expr *ptx_points_to_argument(Translator *t, const Expr *address, size_t argument,
                                   uint32_t offset);

// special.c

const Expr *ptx_special_register(Translator *t, const char *name); // NULL if it is refused
const Expr *ptx_lane(Translator *t);
const Expr *ptx_block_index(Translator *t, int axis);

// calls.c

void ptx_pass_arguments(Translator *t, const CallFrame *callee);
void ptx_pass_results(Translator *t, const CallFrame *callee);

// floats.c

// Takes .ftz, .sat, .satfinite and .relu, as FloatFlags.
uint8_t ptx_take_float_flags(Translator *t);
// A subnormal becomes the zero of its sign.
const Expr *ptx_flushed(Translator *t, const Expr *value);

// integers.c

const Expr *ptx_clamped(Translator *t, const Expr *value, Wide least, Wide most);

Handler ptx_add, ptx_multiply, ptx_multiply_24, ptx_divide, ptx_extreme, ptx_negate, ptx_absolute,
    ptx_absolute_difference, ptx_dot_product;
Handler ptx_logic, ptx_predicate_logic, ptx_logical_not, ptx_lookup_logic, ptx_shift,
    ptx_funnel_shift, ptx_count_bits, ptx_find_top_bit, ptx_find_nth_bit, ptx_permute;
Handler ptx_extract_field, ptx_insert_field, ptx_make_mask, ptx_extend_field;
Handler ptx_float_arithmetic, ptx_float_extreme, ptx_float_function, ptx_copy_sign, ptx_test_float;
Handler ptx_set_predicate, ptx_set_value, ptx_select_value, ptx_select_by_sign;
Handler ptx_convert, ptx_convert_and_pack, ptx_move;
Handler ptx_load, ptx_store, ptx_atomic, ptx_convert_address, ptx_test_space, ptx_cache_hint;
Handler ptx_shuffle, ptx_vote, ptx_match, ptx_reduce, ptx_active_mask, ptx_barrier;
Handler ptx_copy, ptx_make_map, ptx_arrive_after_copies, ptx_mbarrier, ptx_fence, ptx_membar,
    ptx_elect, ptx_set_registers;
Handler ptx_cluster_barrier, ptx_map_address, ptx_rank_of_address;
Handler ptx_external_call, ptx_trap, ptx_check_case, ptx_scheduling_hint;
