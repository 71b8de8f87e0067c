// Functions and variables as they are parsed, with each name resolved to what it stands for.
#pragma once

#include "model/base/names.h"
#include "model/base/text.h"
#include "model/front/ptx/ptx.h"
#include "model/front/ptx/syntax/lexer.h"
#include "model/front/ptx/syntax/limits.h"

// A type as PTX spells it. Those of the form .b32 have unsigned elements.
typedef struct DataType {
    const char *name;
    Type element; // TYPE_VOID if the IR has none like it
    uint8_t bits; // of the whole
    uint8_t count;
} DataType;

const DataType *ptx_data_type(const char *name); // or NULL

typedef enum StateSpace {
    STATE_GENERIC,
    STATE_GLOBAL,
    STATE_CONST,
    STATE_SHARED,
    STATE_LOCAL,
    STATE_PARAM,
    STATE_REGISTER,
} StateSpace;

StateSpace ptx_state_space(const char *name); // STATE_GENERIC if it names none

// Bytes of an initializer that hold the address of another symbol.
typedef struct Relocation {
    uint32_t offset, size;
    unsigned shift; // the address's bits below this one are left out
    const char *name;
    int64_t addend;
    bool is_generic;
} Relocation;

typedef enum SymbolKind {
    SYMBOL_REGISTER,
    SYMBOL_VARIABLE, // parameters included
    SYMBOL_LABEL,
    SYMBOL_TARGETS, // the labels of a brx
    SYMBOL_FUNCTION,
    SYMBOL_SPECIAL, // a register such as %tid.x
    SYMBOL_UNSUPPORTED,
} SymbolKind;

typedef struct Operand Operand;
typedef ARRAY(Operand) OperandList;
typedef struct Function Function;

typedef struct Symbol {
    SymbolKind kind;
    const char *name;
    Span span;
    uint32_t slot; // registers and parameters: its number within its function
    const DataType *type;

    StateSpace space;
    uint64_t size; // 0 for an array without an extent
    uint32_t align;
    bool is_array, is_extern;
    ARRAY(uint8_t) initial; // the bytes that are given; the rest are 0
    ARRAY(Relocation) relocations;

    uint32_t write_count; // of a register: no fewer than the instructions that write it
    const Operand *moved; // of a register: what the last `mov` into it reads, or NULL
    uint32_t position;    // of a label: the instruction that follows it
    OperandList targets;
    const Function *function; // NULL until it is parsed
    const char *why;          // SYMBOL_UNSUPPORTED: what it is, such as "a texture"
} Symbol;

typedef enum OperandKind {
    OPERAND_NONE,
    OPERAND_SYMBOL, // `symbol`, plus `bits` if it has an address
    OPERAND_INTEGER,
    OPERAND_FLOAT,
    OPERAND_DOUBLE,
    OPERAND_SINK,    // _
    OPERAND_VECTOR,  // {a, b}
    OPERAND_PAIR,    // a|b
    OPERAND_LIST,    // (a, b)
    OPERAND_ADDRESS, // [a + 4], or [a, b]
} OperandKind;

struct Operand {
    OperandKind kind;
    bool is_negated;
    uint32_t count;
    Symbol *symbol;
    uint64_t bits;
    Operand *items;
};

typedef struct Instruction {
    const char *name;
    const char **qualifiers; // each with its dot
    unsigned qualifier_count;
    Operand guard;
    OperandList operands;
    Span text;        // in the PTX
    Span place;       // in the source, if a .loc names a file that can be read; or else `text`
    bool is_labelled; // a branch may lead here
} Instruction;

static inline bool instruction_has(const Instruction *instruction, const char *qualifier) {
    return string_is_among(qualifier, instruction->qualifiers, instruction->qualifier_count);
}

typedef ARRAY(Symbol *) SymbolList;

struct Function {
    PtxEntry entry; // its name and attributes, also if it is no kernel
    SymbolList results, parameters;
    bool has_body;
    ARRAY(Instruction) instructions;
    uint32_t slot_count;
};

// Parses what one kernel uses, and keeps it in one arena.
typedef struct Reader {
    Arena *arena;
    PtxModule *module;
    Error *error;
    Names symbols; // of the module
} Reader;

// A variable, a function or a special register. NULL if there is none, or after an error.
Symbol *ptx_module_symbol(Reader *reader, const char *name);
// NULL after an error.
const Function *ptx_function(Reader *reader, Symbol *symbol);
