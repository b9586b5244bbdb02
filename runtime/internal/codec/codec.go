// Package codec turns Sundial's stored records into bytes and back.
//
// The encoding is MessagePack with numbered fields, by code that msgp generates. That is a
// fraction of the size and cost of JSON, which counts when every run writes twice.
// A field's number is never reused.
//
// A struct that nodes rewrite has a string field tagged "?". It holds the fields that this release
// does not know, and they are written back as they were, so a later release can add fields freely.
package codec

import (
	"bytes"
	"fmt"
	"reflect"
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
	if hasUnknown(longer[start:]) {
		plain := bytes.Clone(longer[start:])
		if longer, _, err = rewrite(longer[:start], plain, reflect.TypeOf(record), spreadUnknown); err != nil {
			panic(err) // it has only just been encoded
		}
	}
	b.bytes = longer
	return slices.Clip(longer[start:])
}

// hasUnknown looks for the marker from its second byte, since its first begins most keys.
func hasUnknown(encoded []byte) bool {
	for from := 1; from < len(encoded); from++ {
		at := bytes.IndexByte(encoded[from:], unknownMarker[1])
		if at < 0 {
			break
		}
		if from += at; bytes.HasPrefix(encoded[from-1:], unknownMarker) {
			return true
		}
	}
	return false
}

// Reset lets the buffer's memory be used again.
func (b *Buffer) Reset() { b.bytes = b.bytes[:0] }

// A Record is a pointer to a stored type.
type Record[T any] interface {
	*T
	msgp.Marshaler
	msgp.Unmarshaler
}

// Decode reads a stored record, and has it check itself if it can. No data at all is the zero record.
func Decode[T any, P Record[T]](data []byte) (none T, _ error) {
	if len(data) == 0 {
		return none, nil
	}
	record, err := decode[T, P](data)
	if err != nil {
		return none, err
	}
	return *record, nil
}

// DecodeForEdit is [Decode] for a record that may be written back. It keeps the fields that it does not know.
func DecodeForEdit[T any, P Record[T]](data []byte) (none T, _ error) {
	if len(data) == 0 {
		return none, nil
	}
	record, err := decode[T, P](data)
	if err != nil {
		return none, err
	}
	if encodedSize(record) == len(data) {
		return *record, nil
	}
	gathered, _, err := rewrite(nil, data, reflect.TypeFor[T](), gatherUnknown)
	if err != nil {
		return *record, err
	}
	return Decode[T, P](gathered)
}

func decode[T any, P Record[T]](data []byte) (P, error) {
	record := P(new(T))
	rest, err := record.UnmarshalMsg(data)
	if checker, ok := any(record).(interface{ Check() error }); ok && err == nil {
		err = checker.Check()
	}
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d bytes follow its end", len(rest))
	}
	return record, err
}

func encodedSize(record msgp.Marshaler) int {
	buffer := scratch.Get().(*Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()
	return len(buffer.Encode(record))
}
