package releasetest

import (
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/sundial-cron/sundial/gen"
)

// TestSnippetsCompile makes each Go block a package of another module, generates its tasks, and builds them all.
func TestSnippetsCompile(t *testing.T) {
	t.Parallel()
	user := workspace(t)
	importable, count := importablePackages(user), 0
	user.run("go", "mod", "init", "example.com/manual")
	user.run("go", "work", "use", ".")

	for _, page := range pages() {
		for _, b := range blocksOf(read(page)) {
			if b.language != "go" {
				continue
			}
			count++
			// Errors then have their positions in the page.
			source := fmt.Sprintf("//line %s:%d:1\n%s", filepath.Join(root, page), b.line, b.code)
			if _, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly); err != nil {
				source = withImports(t, source, importable)
			}
			dir := filepath.Join(user.dir, page, fmt.Sprint("line", b.line))
			writeFile(t, filepath.Join(dir, "snippet.go"), source)
			if strings.Contains(b.code, "//sundial:") {
				plan, err := gen.Generate(t.Context(), dir, ".")
				if err != nil {
					t.Fatalf("%s:%d: %v", page, b.line, err)
				}
				check(t, plan.Apply())
			}
		}
	}
	if count == 0 {
		t.Fatal("found no Go blocks")
	}
	user.run("go", "list", "-export", "-f", "{{/* only errors */}}", "./...") // compiles, and saves linking
}

// importablePackages maps names to paths, for the repository's public packages and all that it imports.
// Ours wins a shared name, and otherwise the shortest path; a block that means another must be a whole file.
func importablePackages(repository shell) map[string]string {
	paths := repository.list("-f", `{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`, "work")
	named := repository.list(append([]string{"-find", "-f", "{{.Name}} {{.ImportPath}}"}, slices.Compact(slices.Sorted(slices.Values(paths)))...)...)
	importable := map[string]string{}
	for pair := range slices.Chunk(named, 2) {
		name, candidate := pair[0], pair[1]
		if name == "main" || slices.Contains(strings.Split(candidate, "/"), "internal") {
			continue
		}
		rival, taken := importable[name]
		if !taken || within(candidate, modulePath) || !within(rival, modulePath) && len(candidate) < len(rival) {
			importable[name] = candidate
		}
	}
	return importable
}

// withImports makes a file of top-level declarations.
func withImports(t *testing.T, declarations string, importable map[string]string) string {
	file := func(imports map[string]string) string {
		var lines []string
		for name, path := range imports {
			lines = append(lines, fmt.Sprintf("import %s %q\n", name, path))
		}
		return "package snippet\n" + strings.Join(lines, "") + "\n" + declarations
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), "", file(importable), 0)
	check(t, err)
	used := maps.Clone(importable)
	maps.DeleteFunc(used, func(_, path string) bool { return !astutil.UsesImport(parsed, path) })
	return file(used)
}
