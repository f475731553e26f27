# Release 0.1.0 refused these calls, which now have results. This takes them, and nothing else, out
# of its tests/suites/errors.c.
/BAD_REDUCE(UNSUPPORTED, "mean.\*i32/d
/BAD_REDUCE(UNSUPPORTED, "f32", d.out.type = WF_F32)/d
/BAD_REDUCE(ARGUMENT, "type", d.op = WF_DOT, d.y = d.x, d.y.type = WF_F32)/d
/BAD_SCAN(UNSUPPORTED, "type|f32", d.out.type = WF_F32)/d
/continue; \/\* a scan's description has no map/a\
const bool spread = c.op == WF_VAR || c.op == WF_STD, plain = c.map == WF_MAP_NONE;\
if (plain && kind == CALL_REDUCE && is_integer(c.type) && (c.op == WF_MEAN || spread)) continue;\
if (plain && kind == CALL_REDUCE && (is_complex(c.type) ? spread : c.op >= WF_ANY)) continue;\
if (plain && kind == CALL_ACCUMULATE && c.op == WF_MEAN && type_size(c.type) <= 4) continue;\
if (kind == CALL_SCAN && c.op == WF_SUM) continue;
