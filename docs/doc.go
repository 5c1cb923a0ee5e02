// Package docs runs the snippets and demonstrations of the manual. It has only tests.
package docs
