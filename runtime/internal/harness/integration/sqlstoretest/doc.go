// Package sqlstoretest tests package sqlstore, with each driver on real servers.
package sqlstoretest
