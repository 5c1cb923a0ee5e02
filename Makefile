# Tools that Go does not bring are kept outside the checkout.
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/spatial

.PHONY: test test-purego test-race generate

test: ## run every test; needs only Go
	go test ./...

test-purego: ## test the portable kernels, which CPUs without AVX2 get
	go test -tags purego ./kernels/... ./ops/...

test-race: ## test under the race detector
	go test -race ./kernels/... ./ops/... ./internal/parallel/...

generate: ## write the generated code again
	go generate ./...
