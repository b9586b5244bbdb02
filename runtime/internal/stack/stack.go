// Package stack spares a short-lived goroutine most of the cost of outgrowing its first stack.
//
// A stack doubles each time that it is full, and that costs by the frame. A goroutine that is sure
// to need the room grows it in one step, while it has few frames.
package stack

// Small is a frame that makes a stack 4 KB, enough for a few calls.
type Small [1536]byte

// Large is a frame that makes a stack 16 KB, enough for a client library.
type Large [7 << 10]byte

// Grow makes the calling goroutine's stack at least the given size.
func Grow[Size Small | Large]() { occupy[Size](false) }

// occupy's frame only has to exist: it is never touched.
//
//go:noinline
func occupy[Size any](touch bool) {
	if touch {
		var frame Size
		keep(&frame)
	}
}

//go:noinline
func keep[Size any](*Size) {}
