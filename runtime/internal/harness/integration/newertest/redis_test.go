package newertest

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// The tests of redisstore show, with a Ring, that every call of such a store is refused.
func TestMultiDBClientIsRefused(t *testing.T) {
	client, err := redis.NewMultiDBClient(t.Context(), &redis.MultiDBOptions{
		Clients: []redis.MultiDBClientConfig{{Options: &redis.Options{Addr: testserver.For(t, testserver.Redis).Addr}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, user := range []any{redisstore.New(client), redisstore.Redlock(client)} {
		if err := user.(backend.Validator).Validate(); err == nil || !strings.Contains(err.Error(), "MultiDBClient") {
			t.Errorf("%T: got %v, want an error that names the client", user, err)
		}
	}
}
