// cudaLaunchKernelEx, whose configuration is a struct that points to a list of attributes.
//
// No variable can hold the address of another. So the address of a list is a handle, and a launch
// reads each list that has one, if the configuration has that handle.
#include "model/front/c/launcher/launcher.h"
#include "model/passes/scalars.h"

const Expr *launcher_address(Parser *p, Operand object) {
    Launcher *launcher = p->launcher;
    if (object.place != PLACE_CELLS || object.cells.index ||
        !library_is(p, object.type, "cudaLaunchAttribute"))
        return NULL;
    array_push(p->arena, &launcher->attribute_lists, object);
    return launcher_handle(p, HANDLE_FIRST_LIST + (uint32_t)launcher->attribute_lists.count - 1,
                           object.span);
}

static const Expr *value_of(Parser *p, Operand object, const char *member) {
    return c_value_of(p, record_member(p, object, member)).parts[0];
}

static void set_value(Parser *p, const LaunchSite *site, int which, const Expr *value) {
    build_assign(&p->builder, site->values[which]->variable, c_converted(p, value, TYPE_I64),
                 site->span);
}

static void set_flag(Parser *p, const LaunchSite *site, int which, const Expr *value) {
    set_value(p, site, which, c_converted(p, value, TYPE_BOOL));
}

static void set_cluster(Parser *p, const LaunchSite *site, Operand value) {
    Operand cluster = c_value_of(p, record_member(p, value, "clusterDim"));
    for (int axis = 0; axis < 3; axis++)
        set_value(p, site, SITE_CLUSTER + axis, cluster.parts[axis]);
    set_value(p, site, SITE_HAS_CLUSTER, c_integer(p, TYPE_I64, 1, site->span));
}

static void set_cooperative(Parser *p, const LaunchSite *site, Operand value) {
    set_flag(p, site, SITE_COOPERATIVE, value_of(p, value, "cooperative"));
}

static void set_dependent(Parser *p, const LaunchSite *site, Operand value) {
    set_flag(p, site, SITE_DEPENDENT, value_of(p, value, "programmaticStreamSerializationAllowed"));
}

// Each sets `count` of a site's values. The others are hints.
static const struct Attribute {
    const char *name;
    void (*set)(Parser *p, const LaunchSite *site, Operand value);
    int first, count;
} attributes[] = {
    {"cudaLaunchAttributeClusterDimension", set_cluster, SITE_CLUSTER, 4},
    {"cudaLaunchAttributeCooperative", set_cooperative, SITE_COOPERATIVE, 1},
    {"cudaLaunchAttributeProgrammaticStreamSerialization", set_dependent, SITE_DEPENDENT, 1},
    {.name = "cudaLaunchAttributeClusterSchedulingPolicyPreference"},
    {.name = "cudaLaunchAttributePriority"},
    {.name = "cudaLaunchAttributeIgnore"}};

// What the launcher never names stays a constant, which the launch's rules and proofs gain by.
static bool may_be_set(const Parser *p, const struct Attribute *attribute) {
    return !attribute->set || names_get(&p->launcher->used_names, attribute->name);
}

static Block read_attribute(Parser *p, const LaunchSite *site, Operand object) {
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    launcher_refuse(p, (Error){"this launch has an attribute that is not known", site->span});
    for (const struct Attribute *at = attributes; at < attributes + COUNT_OF(attributes); at++) {
        if (!may_be_set(p, at))
            continue;
        Block set = {0}, otherwise = code;
        build_into(&p->builder, &set);
        if (at->set)
            at->set(p, site, record_member(p, object, "val"));
        code = (Block){0};
        build_into(&p->builder, &code);
        const Expr *id = c_read_declared(p, library_find(p, "", at->name), site->span).parts[0];
        build_if(&p->builder,
                 c_make(p, OP_EQUAL, TYPE_BOOL, site->span, value_of(p, object, "id"), id, NULL),
                 set, otherwise);
    }
    build_into(&p->builder, outer);
    return code;
}

static Block read_list(Parser *p, const LaunchSite *site, Operand list, const Expr *count) {
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    size_t step = list.type->record->cell_count, length = list.cells.count / step;
    scalars_require_index(&p->builder,
                          c_make(p, OP_SUBTRACT, TYPE_I64, site->span, count,
                                 c_integer(p, TYPE_I64, 1, site->span), NULL),
                          c_integer(p, TYPE_I64, (int64_t)length, site->span), NULL, site->span);
    for (size_t at = 0; at < length; at++) {
        Operand attribute = {PLACE_CELLS, list.type, site->span,
                             .cells = {list.cells.items + at * step, step, NULL}};
        build_if(&p->builder,
                 c_make(p, OP_LESS, TYPE_BOOL, site->span,
                        c_integer(p, TYPE_I64, (int64_t)at, site->span), count, NULL),
                 read_attribute(p, site, attribute), (Block){0});
    }
    build_into(&p->builder, outer);
    return code;
}

static void read_attributes(Parser *p, LaunchSite *site, Operand configuration) {
    Span span = site->span;
    for (const struct Attribute *at = attributes; at < attributes + COUNT_OF(attributes); at++)
        for (int which = at->first; may_be_set(p, at) && which < at->first + at->count; which++)
            site->values[which] =
                build_read(&p->builder, build_define(&p->builder, NULL, site->values[which]), span);
    const Expr *count = c_converted(p, value_of(p, configuration, "numAttrs"), TYPE_I64);
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    launcher_refuse(p, (Error){"the attributes of this launch cannot be followed", span});
    // A loop may take an address after the launch, so a list that is not known yet is refused.
    for (size_t at = 0; at < p->launcher->attribute_lists.count; at++) {
        Block otherwise = code;
        code = (Block){0};
        build_if(&p->builder,
                 c_make(p, OP_EQUAL, TYPE_BOOL, span, value_of(p, configuration, "attrs"),
                        launcher_handle(p, HANDLE_FIRST_LIST + (uint32_t)at, span), NULL),
                 read_list(p, site, p->launcher->attribute_lists.items[at], count), otherwise);
    }
    build_into(&p->builder, outer);
    build_if(&p->builder, c_converted(p, count, TYPE_BOOL), code, (Block){0});
}

void parse_configured_launch(Parser *p, Name name) {
    Operands arguments = parse_arguments(p);
    LaunchSite site = launcher_new_site(p, c_span_since(p, name.span));
    Operand configuration = arguments.count < 2 ? c_void_value(site.span)
                                                : c_dereference(p, arguments.items[0], site.span);
    if (configuration.place != PLACE_CELLS ||
        !library_is(p, configuration.type, "cudaLaunchConfig_t")) {
        c_fail(p, site.span, "%s takes the address of a cudaLaunchConfig_t, and then a kernel",
               name.text);
        return;
    }
    Operand grid = c_value_of(p, record_member(p, configuration, "gridDim")),
            block = c_value_of(p, record_member(p, configuration, "blockDim"));
    for (int axis = 0; axis < 3 && !c_failed(p); axis++) {
        site.values[SITE_GRID + axis] = grid.parts[axis];
        site.values[SITE_BLOCK + axis] = block.parts[axis];
    }
    site.values[SITE_SHARED_BYTES] = value_of(p, configuration, "dynamicSmemBytes");
    if (c_failed(p))
        return;
    read_attributes(p, &site, configuration);
    for (size_t at = 2; at < arguments.count; at++)
        array_push(p->arena, &site.arguments, arguments.items[at]);
    launcher_launch(p, c_pinned(p, c_pointer_of(p, arguments.items[1])), site);
}
