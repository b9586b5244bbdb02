package policy

import "github.com/sundial-cron/sundial/runtime/internal/clock"

// Info is what a node says of itself in its heartbeat.
type Info struct {
	Name      string       `msg:"1"`
	Build     string       `msg:"2"`
	BuildSeen clock.Millis `msg:"3"`
	Started   clock.Millis `msg:"4"`
	Draining  bool         `msg:"5,omitempty"`
	// Degraded says that it cannot reach the lock server.
	Degraded bool `msg:"6,omitempty"`
	// Leading is when it took the leader's mutex, if it holds that.
	Leading clock.Millis `msg:"7,omitempty"`
	Load    Load         `msg:"8"`
	// Format is the version of the data that it writes, or zero for the first.
	Format int `msg:"9,omitempty"`
	// Latency is how long its heartbeats take, if that is long enough to delay them.
	Latency clock.Millis `msg:"10,omitempty"`
	// Fault is the error with which the store last refused its tasks' records.
	Fault string `msg:"11,omitempty"`
	// Roles are its Config.Roles, folded.
	Roles []string `msg:"12,omitempty"`
	// Full says that runs are waiting for its Config.MaxRuns.
	Full bool `msg:"13,omitempty"`
	// Idle says that it has no work under way or near. Woke is when it last ceased to be idle.
	Idle bool         `msg:"14,omitempty"`
	Woke clock.Millis `msg:"15,omitempty"`
	// Quiet is how much later than usual its next heartbeat may come, unless another node wakes.
	Quiet clock.Millis `msg:"16,omitempty"`
}

// GuestBuild is the [Info.Build] of a guest, which has none; see once.go. It is no valid hash.
const GuestBuild = "guest"

// Load is the part of [Info] that is only for show.
type Load struct {
	ClockOffset clock.Millis `msg:"1,omitempty"`
	Owned       int          `msg:"2,omitempty"`
	Running     int          `msg:"3,omitempty"`
}
