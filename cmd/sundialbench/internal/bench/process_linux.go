package bench

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// addProcess adds the CPU time and the peak resident bytes of a process and its children,
// which do the work of PostgreSQL. Memory that they share counts once for each.
func addProcess(pid int, cpu *time.Duration, peak *int64) error {
	// This is the clock of clock_getcpuclockid(3). It counts nanoseconds, where /proc counts hundredths.
	var spent unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|2), &spent); err != nil {
		return fmt.Errorf("read the CPU time of process %d: %w", pid, err)
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return err
	}
	var kibibytes int64
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(line, &kibibytes); err != nil {
		return fmt.Errorf("read the peak memory of process %d: %w", pid, err)
	}
	ended, err := endedChildren(pid)
	if err != nil {
		return err
	}
	*cpu += time.Duration(spent.Nano()) + ended
	*peak += kibibytes << 10

	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for field := range strings.FieldsSeq(string(children)) {
		child, _ := strconv.Atoi(field)
		_ = addProcess(child, cpu, peak) // it may have just ended
	}
	return err
}

// endedChildren returns the CPU time of the children that a process has waited for: fields 16 and 17 of its stat, in hundredths.
func endedChildren(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // from the third, after the name
	var user, system int64
	_, err = fmt.Sscan(fields[16-3]+" "+fields[17-3], &user, &system)
	return time.Duration(user+system) * 10 * time.Millisecond, err
}
