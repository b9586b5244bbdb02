package testserver_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

func ExampleStart() {
	server, err := testserver.Start(testserver.Redis, "--appendonly", "yes")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer server.Close()
	fmt.Println("connect to", server.DSN())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dial(t *testing.T, addr string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// ask sends a line and returns the first line of the answer.
func ask(conn net.Conn, line string, patience time.Duration) (string, error) {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	if _, err := conn.Write([]byte(line + "\r\n")); err != nil {
		return "", err
	}
	return bufio.NewReader(conn).ReadString('\n')
}

func expect(t *testing.T, conn net.Conn, line, want string) {
	t.Helper()
	if got, err := ask(conn, line, time.Minute); !strings.HasPrefix(got, want) {
		t.Fatalf("%s: got %q, %v; want %q", line, got, err, want)
	}
}

func TestServersAnswerAfterStartAndRestart(t *testing.T) {
	for kind, talk := range map[testserver.Kind][2]string{
		testserver.Redis:     {"PING", "+PONG"},
		testserver.Sentinel:  {"SENTINEL masters", "*0"},
		testserver.ZooKeeper: {"srvr", "Zookeeper version"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := testserver.For(t, kind)
			expect(t, dial(t, s.Addr), talk[0], talk[1])
			pid := s.Pid()
			must(t, s.Restart())
			expect(t, dial(t, s.Addr), talk[0], talk[1])
			if s.Pid() == pid {
				t.Error("the process is the same after a restart")
			}
		})
	}
}

func TestStartQuotesTheServersComplaint(t *testing.T) {
	s, err := testserver.Start(testserver.Redis, "--no-such-option", "1")
	if err == nil {
		s.Close()
		t.Fatal("it started")
	}
	if !strings.Contains(err.Error(), "no-such-option") {
		testserver.Require(t, err)
	}
}

func TestProxy(t *testing.T) {
	s := testserver.For(t, testserver.Redis)
	p := testserver.ProxyFor(t, s.Addr)
	direct, conn := dial(t, s.Addr), dial(t, p.Addr)
	unanswered := func(line string) {
		t.Helper()
		if got, err := ask(conn, line, 100*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("%s: got %q, %v; want silence", line, got, err)
		}
	}

	p.SetDelay(30 * time.Millisecond)
	start := time.Now()
	expect(t, conn, "PING", "+PONG")
	expect(t, conn, "PING", "+PONG")
	if took := time.Since(start); p.RoundTrips() != 2 || took < 60*time.Millisecond {
		t.Errorf("got %d round trips in %v, want 2 in 60ms or more", p.RoundTrips(), took)
	}
	p.SetDelay(0)

	p.Stall()
	unanswered("INCR stalled")
	expect(t, direct, "EXISTS stalled", ":0")
	p.Heal()
	expect(t, conn, "", ":1")

	p.HoldReplies()
	unanswered("LPUSH held x")
	expect(t, direct, "BLPOP held 30", "*2")
	p.Cut()
	for _, conn := range []net.Conn{conn, dial(t, p.Addr)} {
		if got, err := ask(conn, "PING", time.Minute); err == nil {
			t.Fatalf("got %q through a cut", got)
		}
	}
	p.Heal()
	expect(t, dial(t, p.Addr), "PING", "+PONG")
}
