package releasetest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const modulePath = "github.com/sundial-cron/sundial"

var root = must(filepath.Abs("../../../.."))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(t, os.WriteFile(name, []byte(content), 0o644))
}

// A shell runs commands in a directory, with some variables added to the environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir = s.dir
	cmd.Env = append(append(cmd.Environ(), "GOWORK=off"), s.env...)
	return cmd
}

// run returns the command's standard output, and ends the test if it fails.
func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	cmd, stderr := s.command(name, args...), new(strings.Builder)
	cmd.Stderr = stderr
	stdout, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, stdout, stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// list returns the words that `go list` prints.
func (s shell) list(args ...string) []string {
	s.t.Helper()
	return strings.Fields(s.run("go", append([]string{"list"}, args...)...))
}

// goList is list in the main module.
func goList(t *testing.T, args ...string) []string {
	t.Helper()
	return shell{t: t, dir: root}.list(args...)
}

// workspace returns a shell in a new directory, whose go.work has every module of the repository.
// There, the pattern "work" matches all their packages.
func workspace(t *testing.T) shell {
	t.Helper()
	dir := t.TempDir()
	s := shell{t: t, dir: dir, env: []string{"GOWORK=" + filepath.Join(dir, "go.work")}}
	args := []string{"work", "init"}
	check(t, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch base := filepath.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != root && (base[0] == '.' || base == "testdata" || base == "node_modules"):
			return fs.SkipDir
		case base == "go.mod":
			args = append(args, filepath.Dir(name))
		}
		return nil
	}))
	s.run("go", args...)
	return s
}

// within reports whether the package path is tree or lies below it.
func within(path, tree string) bool { return strings.HasPrefix(path+"/", tree+"/") }
