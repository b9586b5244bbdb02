package sqlstore

import (
	"encoding/hex"
	"slices"
	"strconv"
)

// PostgreSQL takes a batch as one array for each column. The statement is then short and always the same,
// where a list of rows would have to be parsed and planned value by value.
type (
	byteas  [][]byte
	bigints []int64
)

func byteasOf(items []string) byteas {
	array := make(byteas, len(items))
	for i, item := range items {
		array[i] = []byte(item)
	}
	return array
}

func hasArray(args []any) bool {
	return slices.ContainsFunc(args, func(arg any) bool {
		switch arg.(type) {
		case byteas, bigints:
			return true
		}
		return false
	})
}

// addArray sends an array in the cheapest way that the driver allows: as it is, as a text, or in the statement.
func addArray[T any](r *renderer, items []T, sqlType string, appendItem func([]byte, T) []byte) {
	// The subquery hides the array's length, for which the planner might read a whole table.
	r.write("(SELECT ")
	defer r.write(")")
	if r.binary {
		r.addParam("%s::"+sqlType, items)
		return
	}
	start := len(r.text)
	r.write("$a${") // these quotes leave backslashes alone, whatever the server's settings
	for i, item := range items {
		if i > 0 {
			r.write(",")
		}
		r.text = appendItem(r.text, item)
	}
	r.write("}")
	if !r.bind {
		r.write("$a$::" + sqlType)
		return
	}
	text := string(r.text[start+len("$a$"):])
	r.text = r.text[:start]
	r.addParam("%s::"+sqlType, text)
}

func appendBytea(text, b []byte) []byte { return hex.AppendEncode(append(text, `\\x`...), b) }

func appendBigint(text []byte, n int64) []byte { return strconv.AppendInt(text, n, 10) }
