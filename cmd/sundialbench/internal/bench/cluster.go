package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// serverKinds lists the servers of each back end, the store first.
var serverKinds = map[node.Backend][]testserver.Kind{
	node.Redis:     {testserver.Redis},
	node.MySQL:     {testserver.MariaDB},
	node.Postgres:  {testserver.Postgres},
	node.SQLite:    {},
	node.ZooKeeper: {testserver.MariaDB, testserver.ZooKeeper},
}

// A cluster is one system's nodes, on servers of their own.
type cluster struct {
	Options
	observer observer
	servers  []*testserver.Server
	nodes    []*process
	startUp  time.Duration // of the slowest node
	cleanups []func()

	talking sync.Mutex // one exchange at a time
}

type process struct {
	pid      int
	requests *json.Encoder
	reports  *json.Decoder
}

// withCluster starts a cluster, calls use once every node is ready, and ends all that it started.
func withCluster(ctx context.Context, o Options, use func(*cluster) error) error {
	spec := node.Spec{Load: o.Load, System: o.System, Backend: o.Backend, Profile: o.Profile, Began: time.Now()}
	c := &cluster{Options: o}
	defer func() {
		for _, cleanup := range slices.Backward(c.cleanups) {
			cleanup()
		}
	}()
	if err := c.startServers(&spec); err != nil {
		return err
	}
	if err := c.startNodes(ctx, spec, o.Nodes); err != nil {
		return err
	}
	return use(c)
}

// startServers also tells spec where they are.
func (c *cluster) startServers(spec *node.Spec) error {
	if c.Backend == node.SQLite {
		dir, err := os.MkdirTemp("", "sundialbench-")
		if err != nil {
			return err
		}
		c.cleanups = append(c.cleanups, func() { _ = os.RemoveAll(dir) })
		spec.DSN = filepath.Join(dir, "sundial.db")
		c.observer = sqliteObserver(spec.DSN)
	}
	for _, kind := range serverKinds[c.Backend] {
		var args []string
		if kind == testserver.MariaDB && c.Work == Idle {
			args = []string{"--log-bin=binlog", "--binlog-format=ROW"}
		}
		server, err := testserver.Start(kind, args...)
		if err != nil {
			return err
		}
		c.servers, c.cleanups = append(c.servers, server), append(c.cleanups, server.Close)
		addr := server.Addr
		if c.Delay > 0 {
			proxy, err := testserver.StartProxy(addr)
			if err != nil {
				return err
			}
			c.cleanups = append(c.cleanups, proxy.Close)
			proxy.SetDelay(c.Delay)
			addr = proxy.Addr
		}
		if kind == testserver.ZooKeeper {
			spec.ZooKeeper = addr
			continue
		}
		spec.DSN = server.DSNVia(addr)
		var closer io.Closer
		if c.observer, closer, err = observe(kind, server); err != nil {
			return err
		}
		c.cleanups = append(c.cleanups, func() { _ = closer.Close() })
	}
	return nil
}

func (c *cluster) startNodes(ctx context.Context, spec node.Spec, count int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for range count {
		if err := c.spawn(ctx, self); err != nil {
			return err
		}
	}
	reports, err := c.exchange(func(i int) any {
		spec := spec
		if spec.Name = fmt.Sprint("node", i+1); i > 0 {
			spec.Profile = ""
		}
		return spec
	})
	for _, report := range reports {
		c.startUp = max(c.startUp, report.StartUp)
	}
	return err
}

func (c *cluster) spawn(ctx context.Context, program string) error {
	cmd := exec.CommandContext(ctx, program)
	cmd.Env, cmd.Stderr = append(os.Environ(), node.Env+"=1"), os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.nodes = append(c.nodes, &process{cmd.Process.Pid, json.NewEncoder(in), json.NewDecoder(out)})
	c.cleanups = append(c.cleanups, func() {
		_ = cmd.Process.Kill() // it has reported, and its data goes with the server
		_ = cmd.Wait()
	})
	return nil
}

// ask sends every node the same request.
func (c *cluster) ask(request node.Request) ([]node.Report, error) {
	return c.exchange(func(int) any { return request })
}

// askFirst sends a request to the first node, which is the one that is profiled.
func (c *cluster) askFirst(request node.Request) error {
	_, err := c.exchange(func(i int) any {
		if i > 0 {
			return node.Request{}
		}
		return request
	})
	return err
}

func (c *cluster) exchange(message func(i int) any) ([]node.Report, error) {
	c.talking.Lock()
	defer c.talking.Unlock()
	reports, errs := make([]node.Report, len(c.nodes)), make([]error, len(c.nodes))
	var asking sync.WaitGroup
	for i, p := range c.nodes {
		asking.Go(func() {
			if err := errors.Join(p.requests.Encode(message(i)), p.reports.Decode(&reports[i])); err != nil {
				errs[i] = fmt.Errorf("node%d has ended: %w", i+1, err)
			}
		})
	}
	asking.Wait()
	return reports, errors.Join(errs...)
}
