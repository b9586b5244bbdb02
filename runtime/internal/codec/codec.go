// Package codec turns Sundial's stored records into bytes and back.
//
// The encoding is MessagePack with numbered fields, by code that msgp generates. That is a
// fraction of the size and cost of JSON, which counts when every run writes twice.
// A field's number is never reused.
package codec

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/tinylib/msgp/msgp"
)

// scratch holds buffers, since msgp asks for several times the room that it uses.
var scratch = sync.Pool{New: func() any { return new(Buffer) }}

// Encode returns the stored form of record.
func Encode(record msgp.Marshaler) []byte {
	buffer := scratch.Get().(*Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()
	return bytes.Clone(buffer.Encode(record))
}

// A Buffer holds encoded records, with no allocation for each.
type Buffer struct{ bytes []byte }

// Encode returns the stored form of record, which is good until [Buffer.Reset].
func (b *Buffer) Encode(record msgp.Marshaler) []byte {
	start := len(b.bytes)
	longer, err := record.MarshalMsg(b.bytes)
	if err != nil {
		panic(err) // the generated code has no way to fail
	}
	b.bytes = longer
	return slices.Clip(longer[start:])
}

// Reset lets the buffer's memory be used again.
func (b *Buffer) Reset() { b.bytes = b.bytes[:0] }

// A Record is a pointer to a stored type.
type Record[T any] interface {
	*T
	msgp.Marshaler
	msgp.Unmarshaler
}

// Decode reads a stored record. No data at all is the zero record.
func Decode[T any, P Record[T]](data []byte) (record T, err error) {
	if len(data) == 0 {
		return record, nil
	}
	if _, err := P(&record).UnmarshalMsg(data); err != nil {
		var none T
		return none, fmt.Errorf("a stored record is damaged: %w", err)
	}
	return record, nil
}
