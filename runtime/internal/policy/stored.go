package policy

// The directives below say how the stored types are encoded; see package codec.

//go:generate go tool msgp -file . -o stored_gen.go -io=false -tests=false

//msgp:replace clock.Millis with:int64
//msgp:vartuple Verdict Origin Link ScheduleText Rescheduling History Stretch Blocks Outage Taken Cancellation
//msgp:limit arrays:1000000 maps:1000000
//msgp:ignore Millis Plan Step Entry Result Interruption Forecast LossReport Naming Schedules Settings Upstream Gathering Copy Row Roster Once NodeRecord

// Definitions are the tasks of one build.
type Definitions []*Definition
