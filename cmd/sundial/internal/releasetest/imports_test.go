package releasetest

import (
	"go/version"
	"slices"
	"strings"
	"testing"
)

func TestARedisProgramLinksNothingElse(t *testing.T) {
	t.Parallel()
	linked := goList(t, "-deps", "./runtime", "./runtime/backend/redisstore")
	all := workspace(t).list("-deps", "-test", "work")
	for _, tree := range []string{
		modulePath + "/gen", "go/parser", "golang.org/x/tools", "github.com/dave/jennifer", "github.com/spf13/cobra",
		modulePath + "/runtime/backend/sqlstore", "database/sql", "github.com/go-sql-driver", "github.com/jackc", "modernc.org",
		modulePath + "/runtime/backend/zklock", "github.com/go-zookeeper",
		"github.com/prometheus", "go.opentelemetry.io",
		modulePath + "/runtime/admin", "testing",
	} {
		// database/sql/driver is only interfaces, which gocron's UUIDs implement.
		inTree := func(path string) bool { return within(path, tree) && path != "database/sql/driver" }
		if i := slices.IndexFunc(linked, inTree); i >= 0 {
			t.Errorf("it links %s", linked[i])
		}
		if !slices.ContainsFunc(all, inTree) {
			t.Errorf("nothing uses %s, so this list is out of date", tree)
		}
	}
}

// layers is the layout in docs/architecture.md, from the top. A package is in the layer of the longest tree that holds it.
var layers = [][]string{
	{"cmd", "examples", "runtime/internal/harness/browsertest"},
	{"gen"},
	{"runtime/admin"},
	{"runtime/sundialtest", "runtime/sundialprom", "runtime/sundialotel", "runtime/sundialhook", "runtime/internal/harness"},
	{"runtime"},
	{"runtime/internal/once"},
	{"runtime/internal/lifecycle"},
	{"runtime/internal/move"},
	{"runtime/internal/report", "runtime/internal/taskconf"},
	{"runtime/internal/control", "runtime/internal/client"},
	{"runtime/internal/runner", "runtime/internal/inspect"},
	{"runtime/internal/catalog"},
	{"runtime/internal/membership"},
	{"runtime/internal/records", "runtime/internal/mutexes"},
	{"runtime/internal/node"},
	{"runtime/internal/placement", "runtime/internal/storage", "runtime/internal/hooks", "runtime/internal/health"},
	{"runtime/internal/policy"},
	{"runtime/internal/timetable", "runtime/internal/watchdog", "runtime/internal/pipeline"},
	{"runtime/backend"},
	{"runtime/spec"},
	{
		"runtime/cron", "runtime/internal/batch", "runtime/internal/clock", "runtime/internal/codec",
		"runtime/internal/nilcheck", "runtime/internal/refusal", "runtime/internal/safefmt", "runtime/internal/wait",
	},
}

func layerOf(path string) (layer int) {
	longest := ""
	for i, trees := range layers {
		for _, tree := range trees {
			if within(path, modulePath+"/"+tree) && len(tree) > len(longest) {
				layer, longest = i, tree
			}
		}
	}
	return layer
}

func TestImportsRunDownward(t *testing.T) {
	t.Parallel()
	for _, edge := range workspace(t).list("-f", `{{range .Imports}}{{$.ImportPath}}>{{.}} {{end}}`, "work") {
		from, to, _ := strings.Cut(edge, ">")
		if within(to, modulePath) && layerOf(to) < layerOf(from) {
			t.Errorf("%s imports %s, which is above it", from, to)
		}
	}
	for _, path := range goList(t, "-deps", "./runtime") {
		// RunOnce uses memstore when it is given no store.
		if strings.HasPrefix(path, modulePath+"/runtime/backend/") && !strings.HasSuffix(path, "/memstore") || within(path, "github.com/redis") {
			t.Errorf("runtime imports %s, which belongs to a back end", path)
		}
	}
	if others := goList(t, "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", "./runtime/cron"); len(others) != 1 {
		t.Errorf("runtime/cron needs more than the standard library: %v", others)
	}
}

func TestGoVersionIsNoNewerThanNeeded(t *testing.T) {
	t.Parallel()
	asked := goList(t, "-m", "-f", "go{{.GoVersion}}")[0]
	needed := goList(t, "-deps", "-f", "{{with .Module}}{{if not .Main}}go{{.GoVersion}}{{end}}{{end}}", "./...")
	if newest := slices.MaxFunc(needed, version.Compare); version.Compare(asked, newest) > 0 {
		t.Errorf("go.mod asks for %s, but no dependency needs more than %s", asked, newest)
	}
}
