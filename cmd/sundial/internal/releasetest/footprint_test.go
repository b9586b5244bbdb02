//go:build unix

package releasetest

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

// An olderProgram is a user's module from before it meets Sundial.
type olderProgram struct {
	name    string
	imports []string // as package@version
	raised  []string // the modules of its go.mod that Sundial raises; docs/architecture.md says why
}

var olderPrograms = []olderProgram{
	{
		name: "2025",
		imports: []string{
			"github.com/getkin/kin-openapi/openapi3@v0.132.0",
			"github.com/go-sql-driver/mysql@v1.9.2",
			"github.com/go-zookeeper/zk@v1.0.3",
			"github.com/google/go-cmp/cmp@v0.7.0",
			"github.com/jackc/pgx/v5/stdlib@v5.7.5",
			"github.com/lib/pq@v1.10.9",
			"github.com/mattn/go-sqlite3@v1.14.28",
			"github.com/prometheus/client_golang/prometheus/promhttp@v1.22.0",
			"github.com/redis/go-redis/v9@v9.10.0",
			"github.com/stretchr/testify/assert@v1.10.0",
			"go.opentelemetry.io/otel/sdk/trace@v1.36.0",
			"go.uber.org/goleak@v1.3.0",
		},
		raised: []string{
			"github.com/redis/go-redis/v9", "github.com/stretchr/testify", "golang.org/x/sync", "golang.org/x/sys", "golang.org/x/text",
		},
	},
	{
		name: "2023",
		imports: []string{
			"github.com/getkin/kin-openapi/openapi3@v0.94.0",
			"github.com/go-sql-driver/mysql@v1.6.0",
			"github.com/go-zookeeper/zk@v1.0.2",
			"github.com/jackc/pgx/v5/stdlib@v5.2.0",
			"github.com/lib/pq@v1.10.4",
			"github.com/prometheus/client_golang/prometheus/promhttp@v1.15.1",
			"go.opentelemetry.io/otel/sdk/trace@v1.7.0",
		},
		raised: []string{"github.com/cespare/xxhash/v2", "golang.org/x/sys", "golang.org/x/text"},
	},
}

// write makes the module, and returns what its go.mod requires.
func (p olderProgram) write(user shell) map[string]string {
	// The tag saves compiling these packages. The go command keeps their modules all the same.
	lines := []string{"//go:build libraries", "", "package main"}
	for _, pinned := range p.imports {
		name, _, _ := strings.Cut(pinned, "@")
		lines = append(lines, fmt.Sprintf("import _ %q", name))
	}
	writeFile(user.t, filepath.Join(user.dir, "libraries.go"), strings.Join(lines, "\n"))
	user.run("go", "mod", "init", "example.com/hello")
	user.run("go", append([]string{"get"}, p.imports...)...)
	user.run("go", "mod", "tidy")
	return requirements(user)
}

// expectRaised checks which of the requirements have another version now.
func (p olderProgram) expectRaised(user shell, before map[string]string) {
	var raised []string
	for pair := range slices.Chunk(user.list("-m", "-f", "{{if not .Main}}{{.Path}} {{.Version}}{{end}}", "all"), 2) {
		if was, required := before[pair[0]]; required && was != pair[1] {
			raised = append(raised, pair[0])
			user.t.Logf("%s went from %s to %s", pair[0], was, pair[1])
		}
	}
	if !slices.Equal(raised, p.raised) {
		user.t.Errorf("Sundial raised %q, want %q", raised, p.raised)
	}
}

// requirements maps the modules in the directory's go.mod to their versions.
func requirements(s shell) map[string]string {
	versions := map[string]string{}
	for _, r := range must(modfile.Parse("go.mod", []byte(s.run("cat", "go.mod")), nil)).Require {
		versions[r.Mod.Path] = r.Mod.Version
	}
	return versions
}

// Whatever the main go.mod requires, it raises in every program that uses Sundial.
func TestTestsAndExamplesAddNoRequirement(t *testing.T) {
	t.Parallel()
	harmless := []string{
		"github.com/google/go-cmp",                 // x/tools requires this version anyway
		"github.com/inconshreveable/mousetrap",     // cobra links it on Windows
		"github.com/santhosh-tekuri/jsonschema/v6", // at its first release
		"go.uber.org/goleak",                       // gocron requires this version anyway
	}
	product := slices.DeleteFunc(goList(t, "./cmd/sundial", "./cmd/sundialvet", "./gen/...", "./runtime/..."), func(name string) bool {
		return within(name, modulePath+"/runtime/internal")
	})
	linked := goList(t, append([]string{"-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, product...)...)
	for _, name := range slices.Sorted(maps.Keys(requirements(shell{t: t, dir: root}))) {
		if !slices.Contains(linked, name) && !slices.Contains(harmless, name) {
			t.Errorf("go.mod requires %s, which no user links: move what imports it to another module", name)
		}
	}
}
