package sqlstore

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// Kinds of argument, besides int64, and string and []byte for binary strings.
type (
	expr  string          // SQL of this package's own
	param struct{ v any } // goes through a placeholder
	row   []any
)

// render puts an argument in place of each ?. Numbers and binary strings are written into the statement, as
// digits and in an encoding that has no quotes, because a placeholder costs most drivers a second round trip.
func (c *session) render(statement string, args []any, bind bool) (text string, params []any) {
	if len(args) == 0 {
		return statement, nil
	}
	r := c.newRenderer(bind)
	r.binary = bind && c.arrayMode != nil
	defer r.free()
	for _, arg := range args {
		before, after, _ := strings.Cut(statement, "?")
		r.write(before)
		r.add(arg)
		statement = after
	}
	r.write(statement)
	return string(r.text), r.params
}

type renderer struct {
	*dialect
	text   []byte
	bind   bool // use PostgreSQL's typed placeholders for everything
	binary bool // the driver takes arrays as slices
	params []any
}

// renderers keeps their buffers, whose growth would cost a large batch more than the rendering.
var renderers = sync.Pool{New: func() any { return new(renderer) }}

func (d *dialect) newRenderer(bind bool) *renderer {
	r := renderers.Get().(*renderer)
	r.dialect, r.bind, r.binary = d, bind, false
	return r
}

func (r *renderer) free() {
	r.text, r.params = r.text[:0], nil
	renderers.Put(r)
}

func (r *renderer) write(s string) { r.text = append(r.text, s...) }

func (r *renderer) add(arg any) {
	switch v := arg.(type) {
	case expr:
		r.write(string(v))
	case param:
		r.addParam("%s", v.v)
	case string:
		r.addBytes([]byte(v))
	case []byte:
		r.addBytes(v)
	case int64:
		if r.bind {
			r.addParam("%s::bigint", v)
		} else {
			r.text = strconv.AppendInt(r.text, v, 10)
		}
	case []string:
		addList(r, v)
	case byteas:
		addArray(r, v, "bytea[]", appendBytea)
	case bigints:
		addArray(r, v, "bigint[]", appendBigint)
	case row:
		addList(r, v)
	default:
		panic(fmt.Sprintf("sqlstore: no SQL for an argument of type %T", arg))
	}
}

func (r *renderer) addBytes(b []byte) {
	if r.bind {
		r.addParam("%s::bytea", append([]byte{}, b...)) // nil would be NULL
	} else {
		r.text = r.literal(r.text, b)
	}
}

func (r *renderer) addParam(format string, v any) {
	r.params = append(r.params, v)
	r.text = fmt.Appendf(r.text, format, r.placeholder(len(r.params)))
}

func addList[T any](r *renderer, items []T) {
	for i, item := range items {
		if i > 0 {
			r.write(",")
		}
		r.add(item)
	}
}
