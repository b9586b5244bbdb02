// Package admintest tests the admin API on real stores, and that openapi.yaml is valid OpenAPI.
package admintest
