// cudaLaunchKernel, which takes its arguments as a list of their addresses.
//
// No variable can hold the address of another. So the list is a pack of the objects themselves,
// which only such a launch can use, and which it reads as they are by then.
#include "model/front/c/launcher/launcher.h"

static const Token *after_cast(const Token *token) {
    bool is_cast = token_is(token, "(") && token_is(token + 1, "void") &&
                   token_is(token + 2, "*") && token_is(token + 3, ")");
    return is_cast ? token + 4 : token;
}

bool parse_address_list(Parser *p) {
    const Token *first = c_peek(p);
    if (!token_is(first, "void") || !token_is(first + 1, "*") || first[2].kind != TOKEN_NAME ||
        !token_is(first + 3, "["))
        return false;
    const Token *equals = token_skip(first + 3);
    if (!token_is(equals, "=") || !token_is(equals + 1, "{") ||
        !token_is(after_cast(equals + 2), "&"))
        return false;
    Operands *objects = arena_make(p->arena, Operands);
    p->at.token = equals + 2;
    while (!c_at_end(p) && !c_at(p, "}")) {
        p->at.token = after_cast(c_peek(p));
        Operand address = parse_assignment(p);
        array_push(p->arena, objects, c_pin_object(p, c_dereference(p, address, address.span)));
        if (!c_consume(p, ","))
            break;
    }
    c_expect(p, "}");
    c_expect(p, ";");
    Symbol *list = c_declare(p, first + 2, c_void_value(p->last));
    list->pack = objects;
    list->problem = (Error){"only a launch can use a list of addresses", list->span};
    return true;
}

void parse_launch_by_addresses(Parser *p, Name name, bool is_cooperative) {
    LaunchSite site = launcher_new_site(p, name.span);
    site.copies_bytes = true;
    site.values[SITE_COOPERATIVE] = c_integer(p, TYPE_I64, is_cooperative, name.span);
    c_expect(p, "(");
    const Expr *kernel = c_pinned(p, c_pointer_of(p, parse_assignment(p)));
    c_expect(p, ",");
    parse_launch_shapes(p, &site);
    c_expect(p, ",");
    Name list = parse_name(p);
    const Symbol *symbol = c_resolve(p, &list).symbol;
    if (symbol && symbol->pack)
        array_each (object, symbol->pack)
            array_push(p->arena, &site.arguments, *object);
    else if (symbol && symbol->problem.message)
        c_read_symbol(p, symbol, list.span);
    else
        c_unsupported(p, list.span, "a list of arguments that is not declared as `{&a, &b}`");
    parse_launch_shared_bytes(p, &site);
    const Token *stream = c_peek(p);
    while (!c_at_end(p) && !c_at(p, ")"))
        c_skip_brackets(p);
    launcher_require_no_effect(p, (TokenRange){stream, p->at.token});
    c_expect(p, ")");
    site.span = c_span_since(p, name.span);
    launcher_launch(p, kernel, site);
}

static bool is_plain_integer(Type type) {
    return type_is_integer(type) && type != TYPE_BOOL;
}

void launcher_require_same_bytes(Parser *p, Type given, Type taken, Span span) {
    if (given != taken && !(is_plain_integer(given) && is_plain_integer(taken) &&
                            type_size(given) == type_size(taken)))
        c_fail(p, span,
               "the kernel takes this %s as %s, and a launch by addresses converts nothing",
               type_name(given), type_name(taken));
}
