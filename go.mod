module github.com/sundial-cron/sundial

// These versions are old on purpose: see "Modules" in docs/architecture.md.

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.0.1
	github.com/aymanbagabas/go-udiff v0.2.0
	github.com/cenkalti/backoff/v5 v5.0.2
	github.com/cespare/xxhash/v2 v2.3.0
	github.com/dave/jennifer v1.6.0
	github.com/go-co-op/gocron/v2 v2.16.1
	github.com/go-redsync/redsync/v4 v4.13.0
	github.com/go-zookeeper/zk v1.0.2
	github.com/google/go-cmp v0.6.0
	github.com/jonboulle/clockwork v0.5.0
	github.com/klauspost/compress v1.15.0
	github.com/mattn/go-runewidth v0.0.13
	github.com/prometheus/client_golang v1.15.0
	github.com/prometheus/common v0.42.0
	github.com/redis/go-redis/v9 v9.23.0
	github.com/robfig/cron/v3 v3.0.1
	github.com/santhosh-tekuri/jsonschema/v6 v6.0.1
	github.com/spf13/cobra v1.9.1
	github.com/tidwall/btree v1.6.0
	github.com/tinylib/msgp v1.6.5
	go.opentelemetry.io/otel v1.0.1
	go.opentelemetry.io/otel/trace v1.0.1
	go.uber.org/goleak v1.3.0
	go.yaml.in/yaml/v4 v4.0.0
	golang.org/x/mod v0.37.0
	golang.org/x/sync v0.21.0
	golang.org/x/text v0.39.0
	golang.org/x/tools v0.47.0
)

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/golang/protobuf v1.5.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/hashicorp/errwrap v1.1.0 // indirect
	github.com/hashicorp/go-multierror v1.1.1 // indirect
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/matttproud/golang_protobuf_extensions v1.0.4 // indirect
	github.com/philhofer/fwd v1.2.0 // indirect
	github.com/prometheus/client_model v0.3.0 // indirect
	github.com/prometheus/procfs v0.9.0 // indirect
	github.com/rivo/uniseg v0.2.0 // indirect
	github.com/spf13/pflag v1.0.9 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	golang.org/x/sys v0.48.0 // indirect
	google.golang.org/protobuf v1.30.0 // indirect
)

ignore node_modules

tool (
	github.com/sundial-cron/sundial/cmd/sundial
	github.com/sundial-cron/sundial/cmd/sundialvet
	github.com/tinylib/msgp
)
