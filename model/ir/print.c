// The IR as text.
#include "model/ir/spec.h"
#include "model/numerics/number.h"

typedef struct Printer {
    Text *text;
    const Spec *spec;
    int depth;
} Printer;

static void print_variable(Text *text, const Spec *spec, VariableId variable) {
    const char *name = spec->variables.items[variable].name;
    text_add(text, "%s%%%u", name ? name : "", variable);
}

static void print_call(Text *text, const Spec *spec, const char *name, const Expr *expr) {
    text_add(text, "%s(", name);
    for (unsigned i = 0; i < op_operand_count(expr->op); i++) {
        text_add(text, "%s", i ? ", " : "");
        expr_print(text, spec, expr->operands[i]);
    }
    if (expr->op == OP_OFFSET)
        text_add(text, ", %u", expr->stride);
    text_add(text, ")");
}

void expr_print(Text *text, const Spec *spec, const Expr *expr) {
    const char *spelling = op_spelling(expr->op);
    if (expr->op == OP_CONSTANT) {
        text_add(text, "%s", number_string(text->arena, expr->type, expr->bits));
    } else if (expr->op == OP_VARIABLE) {
        print_variable(text, spec, expr->variable);
    } else if (expr->op == OP_INDEX) {
        text_add(text, "%s", index_name(expr->index));
    } else if (expr->op == OP_BUFFER) {
        text_add(text, "%s", spec->buffers.items[expr->buffer].name);
    } else if (op_operand_count(expr->op) == 2 && (*spelling < 'a' || *spelling > 'z')) {
        text_add(text, "(");
        expr_print(text, spec, expr->operands[0]);
        text_add(text, " %s ", spelling);
        expr_print(text, spec, expr->operands[1]);
        text_add(text, ")");
    } else {
        print_call(text, spec, expr->op == OP_CONVERT ? type_name(expr->type) : spelling, expr);
    }
}

static void start_line(const Printer *printer, const char *words) {
    text_add(printer->text, "\n%*s%s", 2 * printer->depth, "", words);
}

static void add_expr(const Printer *printer, const char *before, const Expr *expr) {
    if (!expr)
        return;
    text_add(printer->text, "%s", before);
    expr_print(printer->text, printer->spec, expr);
}

static void add_variable(const Printer *printer, const char *before, VariableId variable) {
    if (variable == NO_VARIABLE)
        return;
    text_add(printer->text, "%s", before);
    print_variable(printer->text, printer->spec, variable);
}

static void print_stmt(const Printer *printer, const Stmt *stmt);

static void print_block(const Printer *printer, const Block *block) {
    Printer inner = {printer->text, printer->spec, printer->depth + 1};
    array_each (stmt, block)
        print_stmt(&inner, *stmt);
}

static void print_part(const Printer *printer, const char *title, const Block *block) {
    if (block->count)
        start_line(printer, title);
    print_block(printer, block);
}

static void print_access(const Printer *printer, const Stmt *stmt) {
    const Access *access = &stmt->access;
    text_add(printer->text, " %s", type_name(access->type));
    add_expr(printer, " at ", access->address.pointer);
    for (unsigned i = 0; i < access->width; i++)
        if (stmt->kind == STMT_LOAD)
            add_variable(printer, i ? ", " : " into ", access->results[i]);
        else
            add_expr(printer, i ? ", " : " of ", access->values[i]);
    add_expr(printer, " counted if ", access->counted);
}

static void print_team(const Printer *printer, const Team *team) {
    text_add(printer->text, " %s in pieces of %u", type_name(team->type), team->piece_bytes);
    add_expr(printer, " count ", team->count);
    array_each (operand, &team->sources) {
        add_expr(printer, " from ", operand->address.pointer);
        add_expr(printer, " flag ", operand->flag);
    }
    array_each (operand, &team->destinations) {
        add_expr(printer, " to ", operand->address.pointer);
        add_expr(printer, " flag ", operand->flag);
    }
}

static void print_stmt(const Printer *printer, const Stmt *stmt) {
    static const char *const words[] = {"set",     "if",      "loop", "scope", "leave",
                                        "exit",    "require", "load", "store", "atomic",
                                        "shuffle", "team",    "copy", ""};
    start_line(printer, words[stmt->kind]);
    switch (stmt->kind) {
    case STMT_ASSIGN:
        add_variable(printer, " ", stmt->assign.variable);
        add_expr(printer, " = ", stmt->assign.value);
        break;
    case STMT_IF:
        add_expr(printer, " ", stmt->branch.condition);
        print_block(printer, &stmt->branch.then);
        print_part(printer, "else", &stmt->branch.otherwise);
        break;
    case STMT_LOOP:
        print_block(printer, &stmt->loop.head);
        start_line(printer, "while");
        add_expr(printer, " ", stmt->loop.condition);
        print_block(printer, &stmt->loop.body);
        print_part(printer, "step", &stmt->loop.step);
        break;
    case STMT_SCOPE:
    case STMT_LEAVE:
        text_add(printer->text, " %u", stmt->scope.label);
        print_block(printer, &stmt->scope.body);
        break;
    case STMT_EXIT: break;
    case STMT_REQUIRE:
        text_add(printer->text, " %s", check_name(stmt->require.check));
        add_expr(printer, " ", stmt->require.condition);
        break;
    case STMT_LOAD:
    case STMT_STORE: print_access(printer, stmt); break;
    case STMT_ATOMIC:
        text_add(printer->text, " %s", op_spelling(stmt->atomic.op));
        add_expr(printer, " at ", stmt->atomic.address.pointer);
        add_expr(printer, " of ", stmt->atomic.value);
        add_variable(printer, " into ", stmt->atomic.result);
        break;
    case STMT_SHUFFLE:
        add_expr(printer, " ", stmt->shuffle.value);
        add_expr(printer, (const char *[]){" lane ", " up ", " down ", " xor "}[stmt->shuffle.mode],
                 stmt->shuffle.lane);
        add_expr(printer, " mask ", stmt->shuffle.mask);
        add_expr(printer, " width ", stmt->shuffle.width);
        add_variable(printer, " into ", stmt->shuffle.result);
        break;
    case STMT_TEAM: print_team(printer, &stmt->team); break;
    case STMT_COPY:
        add_expr(printer, " ", stmt->copy.bytes);
        add_expr(printer, " from ", stmt->copy.source.pointer);
        add_expr(printer, " to ", stmt->copy.destination.pointer);
        add_expr(printer, " through ", stmt->copy.through.pointer);
        break;
    case STMT_SYNC:
        text_add(printer->text, "%s", sync_name(stmt->sync.kind));
        for (int i = 0; i < 2; i++)
            add_expr(printer, " ", stmt->sync.objects[i].pointer);
        for (int i = 0; i < 2; i++)
            add_expr(printer, " ", stmt->sync.numbers[i]);
        break;
    }
}

static void print_code(const Printer *printer, const char *title, const Code *code) {
    if (!code->value)
        return;
    start_line(printer, title);
    add_expr(printer, " ", code->value);
    print_block(printer, &code->setup);
}

void spec_print(Text *text, const Spec *spec) {
    Printer top = {text, spec, 0}, inner = {text, spec, 1};
    text_add(text, "spec %s", spec->name);
    array_each (param, &spec->params) {
        add_variable(&top, "\nparam ", param->variable);
        text_add(text, " from %jd to %jd", (intmax_t)param->min, (intmax_t)param->max);
    }
    array_each (assumption, &spec->assumptions)
        print_code(&top, "assume", assumption);
    print_part(&top, "host", &spec->host);
    array_each (buffer, &spec->buffers) {
        text_add(text, "\nbuffer %s of %s", buffer->name, type_name(buffer->type));
        add_variable(&top, " count ", buffer->count);
        print_code(&inner, "init", &buffer->init_code);
        print_code(&inner, "region", &buffer->region);
        print_code(&inner, "window", &buffer->window);
        print_code(&inner, "except", &buffer->exempt);
        print_code(&inner, "expect", &buffer->expect);
    }
    array_each (role, &spec->roles) {
        text_add(text, "\nrole %s", role->name ? role->name : "(all)");
        print_block(&top, &role->code);
    }
    text_add(text, "\n");
}
