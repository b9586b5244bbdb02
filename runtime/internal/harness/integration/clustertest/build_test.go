//go:build unix

package clustertest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// This file builds the nodes that cannot be the test binary itself.

// firstRelease is the commit that stores format 1.
const firstRelease = "9ea6e6e"

// buildFirstRelease returns this package's node, built against the first release from git's history.
func buildFirstRelease(t *testing.T) string {
	root, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err != nil {
		testserver.Require(t, fmt.Errorf("a git checkout is %w: %w", testserver.ErrNotInstalled, err))
	}
	dir := t.TempDir()
	archive, source, program := filepath.Join(dir, "source.tar"), filepath.Join(dir, "node"), filepath.Join(dir, "released-node")
	execute(t, strings.TrimSpace(string(root)), "git", "archive", "--output", archive, firstRelease, "go.mod", "go.sum", "runtime")
	execute(t, dir, "tar", "-xf", archive)
	must(t, os.Mkdir(source, 0o700))
	execute(t, ".", "cp", "node_test.go", "connect_test.go", "call_test.go", "ledger_test.go", source)

	args := []string{"test", "-c", "-vet=off", "-o", program}
	// With this binary's own flags, the drivers come from the build cache.
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	execute(t, source, "go", args...)
	return program
}

// buildWithLooseClock returns a node whose time.Now, once clockEnv is set, has a wall reading that
// is a minute behind and the same monotonic one, as if the machine's clock had been set back.
// Every package is compiled anew, which takes minutes.
func buildWithLooseClock(t *testing.T) string {
	const declaration = "func Now() Time {"
	original := filepath.Join(execute(t, ".", "go", "env", "GOROOT"), "src", "time", "time.go")
	source, err := os.ReadFile(original)
	must(t, err)
	if !strings.Contains(string(source), declaration) {
		t.Fatalf("%s lacks %q", original, declaration)
	}
	loose := strings.Replace(string(source), declaration, declaration+`
		t := machineNow()
		if _, back := syscall.Getenv("`+clockEnv+`"); back {
			t.addSec(-60)
		}
		return t
	}

	func machineNow() Time {`, 1)
	loose = strings.Replace(loose, "import (", `import ( "syscall"`, 1)

	dir := t.TempDir()
	replacement, overlay, program := filepath.Join(dir, "time.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "node")
	encoded, err := json.Marshal(map[string]map[string]string{"Replace": {original: replacement}})
	must(t, err)
	must(t, os.WriteFile(replacement, []byte(loose), 0o600))
	must(t, os.WriteFile(overlay, encoded, 0o600))
	execute(t, ".", "go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", program)
	return program
}

// execute runs a program in a directory, and returns its output.
func execute(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
