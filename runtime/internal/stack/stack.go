// Package stack spares a short-lived goroutine most of the cost of outgrowing its first stack.
package stack

// Grow makes room for a few kilobytes of calls. Growing costs by the frame, so a goroutine that
// will need the room calls this while it has few.
func Grow() { occupy(false) }

// occupy's frame only has to exist: it is never touched.
//
//go:noinline
func occupy(touch bool) {
	if touch {
		var frame [1536]byte
		keep(frame[:])
	}
}

//go:noinline
func keep([]byte) {}
