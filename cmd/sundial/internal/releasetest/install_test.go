//go:build unix

package releasetest

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const readmeGitURL = "https://git.example.com/sundial.git"

// TestInstall installs a snapshot of the work tree as a new user would, and leaves the machine's
// git configuration and module cache alone. The subtests share the build of the dependencies.
func TestInstall(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds Sundial several times")
	}
	t.Parallel()
	scratch := t.TempDir()
	repo := shell{t: t, dir: t.TempDir(), env: []string{
		"GIT_CONFIG_GLOBAL=" + filepath.Join(scratch, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1",
		"GOMODCACHE=" + filepath.Join(scratch, "mod"), "GOBIN=" + filepath.Join(scratch, "bin"),
		"GOFLAGS=-modcacherw", "GOSUMDB=off",
	}}
	repo.run("git", "init", "--initial-branch=main")
	repo.run("git", "--work-tree="+root, "add", "--all")
	repo.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Snapshot")

	// The machine's own proxy is asked only for what its module cache lacks.
	machine := strings.Split(shell{t: t, dir: root}.run("go", "env", "GOMODCACHE", "GOPROXY"), "\n")
	proxies := "file://" + machine[0] + "/cache/download," + machine[1]
	newUser := func(t *testing.T, env ...string) shell {
		return shell{t: t, dir: t.TempDir(), env: slices.Concat(repo.env, env)}
	}

	t.Run("from git, by the README", func(t *testing.T) {
		user := followReadme(newUser(t, "GOPROXY="+proxies), repo.dir)
		followTutorial(user)

		commit := repo.run("git", "rev-parse", "--short=12", "HEAD")
		if got := user.run("go", "tool", "sundial", "version"); !strings.Contains(got, "-"+commit+" go1.") {
			t.Errorf("got %q, want a version that names the commit %s", got, commit)
		}
		user.run("go", "get", "-tool", modulePath+"/cmd/sundialvet@main")
		expectVet(user, user.run("go", "tool", "-n", "sundialvet"))
	})

	for _, program := range olderPrograms {
		t.Run("into a module of "+program.name, func(t *testing.T) {
			user := newUser(t, "GOPROXY="+proxies)
			before := program.write(user)
			writeFile(t, filepath.Join(user.dir, "redis.go"), "package main\n\nimport _ \""+modulePath+"/runtime/backend/redisstore\"\n")
			program.expectRaised(followReadme(user, repo.dir), before)
		})
	}

	t.Run("from a module zip", func(t *testing.T) {
		release := module.Version{Path: modulePath, Version: "v0.1.0"}
		user := newUser(t, "GOPROXY=file://"+publish(t, repo.dir, release)+","+proxies, "GONOPROXY=none", "GOVCS=*:off")
		user.run("go", "install", modulePath+"/cmd/sundial@"+release.Version, modulePath+"/cmd/sundialvet@"+release.Version)
		sundial := filepath.Join(scratch, "bin", "sundial")
		if got := user.run(sundial, "version"); !strings.HasPrefix(got, "sundial version v0.1.0 go1.") {
			t.Errorf("got %q, want the version of the release", got)
		}

		_, program, _ := readmeSteps(t)
		writeFile(t, filepath.Join(user.dir, "main.go"), program)
		user.run("go", "mod", "init", "example.com/hello")
		user.run("go", "get", modulePath+"/runtime@"+release.Version)
		user.run(sundial, "generate")
		awaitTick(user, "go mod tidy && go run .")
		user.run("go", "get", "-tool", modulePath+"/cmd/sundial@"+release.Version)
		followTutorial(user)
		expectVet(user, filepath.Join(scratch, "bin", "sundialvet"))
	})
}

// followReadme installs Sundial from the repository and runs the first program. It returns the shell as that leaves it.
func followReadme(user shell, repo string) shell {
	setUp, program, start := readmeSteps(user.t)
	if _, err := os.Stat(filepath.Join(user.dir, "go.mod")); err == nil {
		setUp = strings.Replace(setUp, "go mod init", "# go mod init", 1) // "unless you have a module"
	}
	user.run("sh", "-ec", strings.Replace(setUp, readmeGitURL, "file://"+repo, 1)+"go env GOPRIVATE >private")
	// The second block runs in the same terminal as the first.
	user.env = append(user.env, "GOPRIVATE="+user.run("cat", "private"))
	writeFile(user.t, filepath.Join(user.dir, "main.go"), program)
	awaitTick(user, start)
	return user
}

func readmeSteps(t *testing.T) (setUp, program, start string) {
	_, section, _ := strings.Cut(read("README.md"), "\n## Use it in your module\n")
	section, _, _ = strings.Cut(section, "\n## ")
	b := blocksOf(section)
	if len(b) != 3 || !strings.Contains(b[0].code, readmeGitURL) {
		t.Fatalf("want the README's commands with %s, then main.go, then more commands; got %+v", readmeGitURL, b)
	}
	return b[0].code, b[1].code, b[2].code
}

// publish returns a directory that serves as a GOPROXY for the repository's main branch.
func publish(t *testing.T, repo string, release module.Version) string {
	var archive bytes.Buffer
	check(t, zip.CreateFromVCS(&archive, release, repo, "main", ""))
	proxy := t.TempDir()
	for name, content := range map[string]string{
		"list":                    release.Version + "\n",
		release.Version + ".info": `{"Version": "` + release.Version + `"}`,
		release.Version + ".mod":  read("go.mod"),
		release.Version + ".zip":  archive.String(),
	} {
		writeFile(t, filepath.Join(proxy, release.Path, "@v", name), content)
	}
	return proxy
}

// awaitTick runs the script until the README's task has printed its line, and then presses Ctrl-C.
func awaitTick(user shell, script string) {
	t := user.t
	output, pipe, err := os.Pipe()
	check(t, err)
	defer output.Close()
	cmd := user.command("sh", "-ec", script)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = pipe, pipe, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	check(t, cmd.Start())
	check(t, pipe.Close())
	check(t, output.SetReadDeadline(time.Now().Add(8*time.Minute)))

	var seen strings.Builder
	lines := bufio.NewScanner(io.TeeReader(output, &seen))
	await := func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		_ = cmd.Cancel()
		t.Fatalf("%s\nnever printed %q:\n%s", script, text, &seen)
	}
	await("hello from the tick at")
	check(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	await("left the cluster")
	_ = cmd.Wait() // the shell dies of the signal
}

// expectVet checks that the tool finds a bad directive in the user's module.
func expectVet(user shell, tool string) {
	writeFile(user.t, filepath.Join(user.dir, "bad", "bad.go"), "package bad\n\n//sundial:task name=bad every=often\nfunc Bad() {}\n")
	output, err := user.command("go", "vet", "-vettool="+tool, "./bad").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "bad.go:3:") {
		user.t.Errorf("go vet: got %v and %q, want the position of the directive", err, output)
	}
}
