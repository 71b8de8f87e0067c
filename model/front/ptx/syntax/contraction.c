// Writes out the multiply-adds that ptxas fuses by default, so that the PTX says what a GPU ran.
//
// PTX lets a `mul` and an `add` without a rounding be fused, and leaves it open when. ptxas 12.8
// and 13.0 fuse a product if all that reads it, through any `mov` and `neg`, is a sum in its own
// basic block. An approximate division ends in a product too. A sum of two products takes one that
// has no other use, and else the first.
#include <inttypes.h>
#include <string.h>

#include "model/base/text.h"
#include "model/front/ptx/syntax/module.h"

typedef struct Sum {
    const Instruction *at;
    unsigned side; // the product's operand: 1 or 2
    bool is_negated;
} Sum;

typedef struct Product {
    const Instruction *at;
    size_t block;
    size_t reads; // of its result, but for those that only copy or negate it
    ARRAY(Sum) sums;
    size_t number; // from 1, once it is fused
} Product;

// What a register holds.
typedef struct Held {
    size_t reads;
    Product *product; // or NULL
    bool is_negated;
} Held;

// What becomes of an instruction: a product's factors are kept, and a sum is replaced.
typedef struct Change {
    const Product *product; // NULL if it stays
    const Sum *sum;
} Change;

typedef struct Fuser {
    Arena *arena;
    const Function *function;
    Held *registers; // by slot
    bool *starts_block;
    Change *changes;
    ARRAY(Product *) products;
    size_t fused_count;
} Fuser;

#define IS_ONE_OF(word, ...)                                                                       \
    string_is_among(word, (const char *const[]){__VA_ARGS__},                                      \
                    COUNT_OF(((const char *const[]){__VA_ARGS__})))

static const char *type_of(const Instruction *at) {
    return at->qualifier_count ? at->qualifiers[at->qualifier_count - 1] : "";
}

static Held *held_in(const Fuser *fuser, const Operand *operand) {
    return operand->kind == OPERAND_SYMBOL && operand->symbol->kind == SYMBOL_REGISTER
               ? &fuser->registers[operand->symbol->slot]
               : NULL;
}

// ---- Which are fused

static void count_reads(Fuser *fuser, const Operand *operand) {
    if (held_in(fuser, operand))
        held_in(fuser, operand)->reads++;
    if (operand->kind == OPERAND_SYMBOL && operand->symbol->kind == SYMBOL_LABEL)
        fuser->starts_block[operand->symbol->position] = true;
    if (operand->kind == OPERAND_SYMBOL)
        array_each (target, &operand->symbol->targets)
            count_reads(fuser, target);
    for (uint32_t i = 0; i < operand->count; i++)
        count_reads(fuser, &operand->items[i]);
}

// A register's one write is counted among its reads, and taken off again where it is defined.
static void survey(Fuser *fuser) {
    const Instruction *first = fuser->function->instructions.items;
    array_each (at, &fuser->function->instructions) {
        array_each (operand, &at->operands)
            count_reads(fuser, operand);
        fuser->starts_block[at - first + 1] |=
            IS_ONE_OF(at->name, "bra", "brx", "call", "ret", "exit");
    }
}

// An operation on floats that names no rounding.
static bool is_loose(const Fuser *fuser, const Instruction *at) {
    bool is = at->operands.count == 3 && held_in(fuser, at->operands.items) &&
              IS_ONE_OF(type_of(at), ".f32", ".f64", ".f16", ".f16x2", ".bf16", ".bf16x2");
    for (unsigned i = 0; is && i + 1 < at->qualifier_count; i++)
        is = IS_ONE_OF(at->qualifiers[i], ".ftz", ".sat", ".full", ".approx");
    return is;
}

// The register, if this is all that ever writes it.
static Held *defined_by(const Fuser *fuser, const Instruction *at) {
    Held *held = at->operands.count && !at->guard.kind ? held_in(fuser, at->operands.items) : NULL;
    return held && at->operands.items->symbol->write_count == 1 ? held : NULL;
}

static const Held *product_in(const Fuser *fuser, const Operand *operand, size_t block) {
    const Held *held = held_in(fuser, operand);
    return held && held->product && held->product->block == block ? held : NULL;
}

static void note_sum(Fuser *fuser, const Instruction *at, size_t block) {
    const Held *sides[] = {NULL, product_in(fuser, &at->operands.items[1], block),
                           product_in(fuser, &at->operands.items[2], block)};
    for (unsigned side = 1; side <= 2; side++) {
        Product *product = sides[side] ? sides[side]->product : NULL;
        if (product && (!sides[3 - side] || sides[3 - side]->product != product) &&
            strcmp(type_of(at), type_of(product->at)) == 0 &&
            instruction_has(at, ".ftz") == instruction_has(product->at, ".ftz"))
            array_push(fuser->arena, &product->sums, {at, side, sides[side]->is_negated});
    }
}

static void find_products(Fuser *fuser) {
    size_t block = 0;
    array_each (at, &fuser->function->instructions) {
        block += fuser->starts_block[at - fuser->function->instructions.items];
        Held *result = defined_by(fuser, at);
        const Held *source = result && IS_ONE_OF(at->name, "mov", "neg") && at->operands.count == 2
                                 ? product_in(fuser, &at->operands.items[1], block)
                                 : NULL;
        if (source &&
            (*at->name == 'm' || strcmp(type_of(at), type_of(source->product->at)) == 0)) {
            *result =
                (Held){result->reads, source->product, source->is_negated != (*at->name == 'n')};
            result->product->reads += result->reads - 2;
        } else if (IS_ONE_OF(at->name, "add", "sub") && is_loose(fuser, at)) {
            note_sum(fuser, at, block);
        } else if (result && IS_ONE_OF(at->name, "mul", "div") && is_loose(fuser, at) &&
                   !instruction_has(at, ".sat")) {
            result->product = arena_make(fuser->arena, Product);
            *result->product = (Product){at, block, .reads = result->reads - 1};
            array_push(fuser->arena, &fuser->products, result->product);
        }
    }
}

static Change *change_of(const Fuser *fuser, const Instruction *at) {
    return &fuser->changes[at - fuser->function->instructions.items];
}

static void try_to_fuse(Fuser *fuser, Product *product) {
    bool can = product->reads && product->sums.count == product->reads;
    array_each (sum, &product->sums)
        can &= !change_of(fuser, sum->at)->product;
    if (!can)
        return;
    product->number = ++fuser->fused_count;
    change_of(fuser, product->at)->product = product;
    array_each (sum, &product->sums)
        *change_of(fuser, sum->at) = (Change){product, sum};
}

static void choose(Fuser *fuser) {
    for (unsigned side = 1; side <= 2; side++)
        array_each (product, &fuser->products)
            if ((*product)->sums.count == 1 && (*product)->sums.items->side == side)
                try_to_fuse(fuser, *product);
    array_each (product, &fuser->products)
        try_to_fuse(fuser, *product);
}

// ---- The text

static const char *spelled(Arena *arena, const Operand *operand) {
    return operand->kind == OPERAND_SYMBOL   ? operand->symbol->name
           : operand->kind == OPERAND_FLOAT  ? arena_format(arena, "0f%08" PRIX64, operand->bits)
           : operand->kind == OPERAND_DOUBLE ? arena_format(arena, "0d%016" PRIX64, operand->bits)
                                             : arena_format(arena, "%" PRIu64, operand->bits);
}

static unsigned width_of(const Instruction *at) {
    return ptx_data_type(type_of(at))->bits;
}

// The divisor is scaled into the range of the reciprocal, and the dividend with it.
static void keep_quotient(Arena *arena, Text *text, const Product *product) {
    const Instruction *at = product->at;
    const char *a = spelled(arena, &at->operands.items[1]),
               *b = spelled(arena, &at->operands.items[2]),
               *ftz = instruction_has(at, ".ftz") ? ".ftz" : "";
    size_t number = product->number;
    text_add(text,
             "{ .reg .f32 %%size, %%scale; .reg .pred %%huge, %%tiny; abs.f32 %%size, %s; "
             "setp.gt.f32 %%huge, %%size, %s; setp.lt.f32 %%tiny, %%size, %s; "
             "selp.f32 %%scale, 0f3E800000, 0f3F800000, %%huge; selp.f32 %%scale, 0f4B800000, "
             "%%scale, %%tiny; "
             "mul.rn%s.f32 %%left%zu, %s, %%scale; rcp.rn.f32 %%scale, %%scale; div%s%s.f32 "
             "%%right%zu, %%scale, %s; } ",
             b, instruction_has(at, ".full") ? "0f7E800000" : "0f7F800000",
             *ftz ? "0f00000000" : "0f00800000", ftz, number, a,
             instruction_has(at, ".full") ? ".full" : ".approx", ftz, number, b);
}

static void keep_factors(Arena *arena, Text *text, const Product *product) {
    const Instruction *at = product->at;
    const char *type = width_of(at) == 64 || strcmp(type_of(at), ".f32") == 0 ? type_of(at)
                       : width_of(at) == 16                                   ? ".b16"
                                                                              : ".b32";
    if (strcmp(at->name, "div") == 0)
        keep_quotient(arena, text, product);
    else
        text_add(text, "mov%s %%left%zu, %s; mov%s %%right%zu, %s; ", type, product->number,
                 spelled(arena, &at->operands.items[1]), type, product->number,
                 spelled(arena, &at->operands.items[2]));
}

static void write_sum(Arena *arena, Text *text, const Product *product, const Sum *sum) {
    const Instruction *at = sum->at;
    const char *type = type_of(at), *left = arena_format(arena, "%%left%zu", product->number),
               *addend = spelled(arena, &at->operands.items[3 - sum->side]);
    bool subtracts = strcmp(at->name, "sub") == 0;
    text_add(text, "{ .reg .b%u %%factor, %%addend; ", width_of(at));
    if (sum->is_negated != (subtracts && sum->side == 2)) {
        text_add(text, "neg%s %%factor, %s; ", type, left);
        left = "%factor";
    }
    if (subtracts && sum->side == 1) {
        text_add(text, "neg%s %%addend, %s; ", type, addend);
        addend = "%addend";
    }
    if (at->guard.kind)
        text_add(text, "@%s%s ", at->guard.is_negated ? "!" : "", at->guard.symbol->name);
    text_add(text, "fma.rn%s%s%s %s, %s, %%right%zu, %s; }",
             instruction_has(at, ".ftz") ? ".ftz" : "", instruction_has(at, ".sat") ? ".sat" : "",
             type, spelled(arena, at->operands.items), left, product->number, addend);
}

static const char *write_module(const Fuser *fuser, const Source *source, const Symbol *entry) {
    Text text = {.arena = fuser->arena};
    const char *done = strchr(source->text + entry->span.offset, '{') + 1;
    text_add_bytes(&text, source->text, (size_t)(done - source->text));
    array_each (product, &fuser->products)
        if ((*product)->number)
            text_add(&text, " .reg .b%u %%left%zu, %%right%zu;", width_of((*product)->at),
                     (*product)->number, (*product)->number);
    array_each (at, &fuser->function->instructions) {
        const Change *change = change_of(fuser, at);
        const char *start = source->text + at->text.offset;
        if (!change->product)
            continue;
        text_add_bytes(&text, done, (size_t)(start - done));
        done = change->sum ? start + at->text.length : start;
        if (change->sum)
            write_sum(fuser->arena, &text, change->product, change->sum);
        else
            keep_factors(fuser->arena, &text, change->product);
    }
    text_add(&text, "%s", done);
    return text_string(&text);
}

static bool adds_floats_atomically(const Function *function) {
    array_each (at, &function->instructions) {
        const DataType *type = ptx_data_type(type_of(at));
        if ((IS_ONE_OF(at->name, "atom", "red") || instruction_has(at, ".reduce")) &&
            instruction_has(at, ".add") &&
            (!type || type_is_float(type->element))) // a tensor map has the type of a tensor copy
            return true;
    }
    return false;
}

PtxRounding ptx_settle_rounding(PtxModule *module, const char *entry) {
    Arena *arena = module->arena;
    Reader reader = {.arena = arena, .module = module, .error = &(Error){0}};
    Symbol *symbol = ptx_module_symbol(&reader, entry);
    const Function *function =
        symbol && symbol->kind == SYMBOL_FUNCTION ? ptx_function(&reader, symbol) : NULL;
    if (!function || !function->has_body)
        return (PtxRounding){0};
    size_t count = function->instructions.count;
    Fuser fuser = {arena, function, arena_array(arena, Held, function->slot_count),
                   arena_array(arena, bool, count + 1),
                   .changes = arena_array(arena, Change, count)};
    survey(&fuser);
    find_products(&fuser);
    choose(&fuser);
    return (PtxRounding){fuser.fused_count ? write_module(&fuser, module->text, symbol) : NULL,
                         adds_floats_atomically(function)};
}
