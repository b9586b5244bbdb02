package backend

import "github.com/sundial-cron/sundial/runtime/internal/refusal"

// SealKey is the record that a move to another store writes just before it copies. It matters only to an [Index]
// whose writes can be part of a program's transaction. That write must wait for every open transaction which
// has called SwapIndexed, and SwapIndexed in a transaction must fail with [ErrMoved] once the record exists.
const SealKey = "seal"

// ErrMoved says that the app no longer lives in this store. It is a sundial.ErrBusy.
var ErrMoved = refusal.Busy("the app has moved, or is moving, from this store to another: use the new one")
