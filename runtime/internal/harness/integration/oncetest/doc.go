// Package oncetest holds no code, only tests of RunOnce beside a running cluster, on real stores.
package oncetest
