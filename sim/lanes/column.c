#include "sim/lanes/column.h"

enum { CACHE_LINE = 64 };

static Mask marked(bool has_any, const Mask *marks, const Mask *among) {
    if (!has_any)
        return (Mask){0};
    Mask lanes = *among;
    if (marks)
        mask_keep(&lanes, marks);
    return lanes;
}

Mask column_undefined(const Column *column, const Mask *among) {
    return marked(column->has_undefined, column->is_varying ? &column->lanes->undefined : NULL,
                  among);
}

Mask column_boxed(const Column *column, const Mask *among) {
    return marked(column->has_boxed, column->is_varying ? &column->lanes->boxed : NULL, among);
}

Mask column_alike(const Column *column, const Active *active) {
    if (!column->is_varying)
        return active->mask;
    Mask alike = lanes_equal(column->lanes->bits, column->lanes->bits[active->first], active);
    if (!column->has_boxed && !column->has_undefined)
        return alike;
    Value first = column_get(column, TYPE_POINTER, active->first);
    mask_each (lane, &alike) {
        Value other = column_get(column, TYPE_POINTER, lane);
        mask_put(&alike, lane,
                 other.buffer == first.buffer && other.rank == first.rank &&
                     other.is_undefined == first.is_undefined);
    }
    return alike;
}

Column *column_simplify(Column *column, const Active *active) {
    const uint64_t *bits = column->lanes->bits;
    if (!column->has_undefined && bits[active->first] == bits[active->end - 1]) {
        Mask alike = column_alike(column, active);
        if (mask_within(&active->mask, &alike))
            column_set_bits(column, bits[active->first]);
    }
    return column;
}

Value column_get(const Column *column, Type type, uint32_t lane) {
    Value value;
    if (column_is_boxed(column, lane)) {
        value = column->is_varying ? column->lanes->values[lane] : column->uniform;
    } else {
        uint64_t bits = column_bits(column, lane);
        value = (Value){bits, type_is_float(type) ? 0 : integer_decode(type, bits),
                        .buffer = column->uniform.buffer, .rank = column->uniform.rank};
    }
    value.is_undefined = column_is_undefined(column, lane);
    return value;
}

static bool is_wrapped(Type type, Value value) {
    return !type_is_float(type) &&
           (value.is_lost || value.ideal != integer_decode(type, value.bits));
}

void column_set_all(Column *column, Type type, Value value) {
    column->is_varying = false;
    column->has_undefined = value.is_undefined;
    column->has_boxed = is_wrapped(type, value);
    column->uniform = value;
}

static void *take(LanePool *pool, size_t count, size_t size) {
    pool->bytes += count * size;
    return arena_alloc(pool->arena, count, size);
}

static Lanes *own_lanes(Column *column, LanePool *pool) {
    if (!column->lanes) {
        column->lanes = take(pool, 1, sizeof(Lanes));
        uint64_t *bits = take(pool, pool->width + CACHE_LINE / sizeof *bits, sizeof *bits);
        column->lanes->bits = bits + -(uintptr_t)bits % CACHE_LINE / sizeof *bits;
    }
    return column->lanes;
}

uint64_t *column_open(Column *column, LanePool *pool) {
    column_set_bits(column, 0);
    column->is_varying = true;
    return own_lanes(column, pool)->bits;
}

// Returns the marks of one kind, which start empty.
static Mask *marks_in_use(bool *has_any, Mask *marks) {
    if (!*has_any)
        *marks = (Mask){0};
    *has_any = true;
    return marks;
}

static void set_boxed(Column *column, LanePool *pool, uint32_t lane, Value value) {
    Lanes *lanes = column->lanes;
    if (!lanes->values)
        lanes->values = take(pool, pool->width, sizeof(Value));
    lanes->values[lane] = value;
    mask_put(marks_in_use(&column->has_boxed, &lanes->boxed), lane, true);
}

static bool same_home(const Value *a, const Value *b) {
    return a->buffer == b->buffer && a->rank == b->rank;
}

void column_set(Column *column, LanePool *pool, Type type, uint32_t lane, Value value) {
    Lanes *lanes = column->lanes;
    lanes->bits[lane] = value.bits;
    if (is_wrapped(type, value) || (type == TYPE_POINTER && !same_home(&value, &column->uniform)))
        set_boxed(column, pool, lane, value);
    else if (column->has_boxed)
        mask_put(&lanes->boxed, lane, false);
    if (value.is_undefined || column->has_undefined)
        mask_put(marks_in_use(&column->has_undefined, &lanes->undefined), lane, value.is_undefined);
}

void column_mark_undefined(Column *column, const Mask *lanes) {
    if (mask_any(lanes))
        mask_add(marks_in_use(&column->has_undefined, &column->lanes->undefined), lanes);
}

// The active lanes of `into` have no marks yet.
static void copy_marks(Column *into, LanePool *pool, const Column *from, const Active *active) {
    if (from->has_undefined) {
        Mask undefined = column_undefined(from, &active->mask);
        column_mark_undefined(into, &undefined);
    }
    if (from->has_boxed) {
        Mask boxed = column_boxed(from, &active->mask);
        mask_each (lane, &boxed)
            set_boxed(into, pool, lane,
                      from->is_varying ? from->lanes->values[lane] : from->uniform);
    }
}

void column_copy(Column *into, LanePool *pool, const Column *from, const Active *active) {
    if (into == from)
        return;
    if (!from->is_varying) {
        *into = (Column){false, from->has_undefined, from->has_boxed, from->uniform, into->lanes};
        return;
    }
    memcpy(column_open(into, pool) + active->first, from->lanes->bits + active->first,
           (active->end - active->first) * sizeof(uint64_t));
    into->uniform = from->uniform;
    copy_marks(into, pool, from, active);
}

static void spread(Column *column, LanePool *pool) {
    Column was = *column;
    lanes_fill(column_open(column, pool), was.uniform.bits, pool->width);
    column->uniform = was.uniform;
    if (was.has_undefined || was.has_boxed)
        copy_marks(column, pool, &was, &(Active){mask_of(0, pool->width), 0, pool->width});
}

static void clear_marks(bool *has_any, Mask *marks, const Mask *lanes) {
    if (*has_any) {
        mask_remove(marks, lanes);
        *has_any = mask_any(marks);
    }
}

static bool is_plain(const Column *column) {
    return !column->is_varying && !column->has_undefined && !column->has_boxed;
}

void column_merge(Column *into, LanePool *pool, Type type, const Column *from,
                  const Active *active) {
    if (into == from ||
        (is_plain(into) && is_plain(from) && into->uniform.bits == from->uniform.bits &&
         same_home(&into->uniform, &from->uniform)))
        return;
    if (!into->is_varying) {
        if (into->has_undefined) { // it points nowhere yet
            into->uniform.buffer = from->uniform.buffer;
            into->uniform.rank = from->uniform.rank;
        }
        spread(into, pool);
    }
    if (type == TYPE_POINTER && !same_home(&into->uniform, &from->uniform)) {
        mask_each (lane, &active->mask)
            column_set(into, pool, type, lane, column_get(from, type, lane));
        return;
    }
    Lanes *lanes = into->lanes;
    if (from->is_varying)
        lanes_merge(lanes->bits, from->lanes->bits, active);
    else
        active_each_range (range, active)
            lanes_fill(lanes->bits + range.first, from->uniform.bits, range.end - range.first);
    clear_marks(&into->has_undefined, &lanes->undefined, &active->mask);
    clear_marks(&into->has_boxed, &lanes->boxed, &active->mask);
    copy_marks(into, pool, from, active);
}
