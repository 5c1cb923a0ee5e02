// Package install checks that a new user can install the last commit. Its tests
// compile everything afresh, so they have a build tag: run "make test-install".
package install
