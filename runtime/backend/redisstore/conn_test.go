package redisstore

import (
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	redsyncredis "github.com/go-redsync/redsync/v4/redis"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// A later redsync may bring other scripts, so Eval must run whatever it is given.
func TestEvalRunsAnyScript(t *testing.T) {
	t.Parallel()
	client, err := NewClient(testserver.For(t, testserver.Redis).DSN())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	conn, err := newPool(newServer(client), time.Minute).Get(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const echo = "return {#KEYS, KEYS[#KEYS], ARGV[#ARGV]} -- a comment"
	var calls sync.WaitGroup
	for _, test := range []struct {
		keyCount int
		source   string
		args     []any
		want     any
	}{
		{1, echo, []any{"a", 1}, []any{int64(1), "a", "1"}},
		{1, echo, []any{"b", 2}, []any{int64(1), "b", "2"}},
		{1, echo, []any{"c", 3, 4}, []any{int64(1), "c", "4"}},
		{2, echo, []any{"d", "e", 5}, []any{int64(2), "e", "5"}},
		{-1, echo, []any{2, "f", "g", 6}, []any{int64(2), "g", "6"}},
		{0, "return 7", nil, int64(7)},
		{0, "return", nil, nil},
	} {
		calls.Go(func() {
			if got, err := conn.Eval(&redsyncredis.Script{KeyCount: test.keyCount, Src: test.source}, test.args...); err != nil || !reflect.DeepEqual(got, test.want) {
				t.Errorf("%q with %v = %#v, %v, want %#v", test.source, test.args, got, err, test.want)
			}
		})
	}
	calls.Wait()
	if _, err := conn.Eval(&redsyncredis.Script{Src: "error('broken')"}); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("a failing script gave %v", err)
	}
}
