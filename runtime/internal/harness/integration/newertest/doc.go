// Package newertest tests Sundial with what only newer versions of its libraries offer.
package newertest
