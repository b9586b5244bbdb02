// Package movetest tests moving an app to another store: between real servers, and on fake time.
package movetest
