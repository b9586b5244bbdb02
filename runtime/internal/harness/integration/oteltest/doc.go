// Package oteltest tests package sundialotel with OpenTelemetry's SDK.
package oteltest
