# build, run, test and bench need only Go, make and git. What lint and the tests
# against outside programs need, .ci/install puts in .tools.
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(TOOLS)/conda/bin:$(TOOLS)/npm/node_modules/.bin:$(PATH)

# Property tests draw the same cases in every run, unless another seed is given.
export RAPID_SEED ?= 1

.PHONY: build run test test-race lint bench

build:
	go build -o bin/remit ./cmd/remit

run: build
	bin/remit demo $(ARGS)

PACKAGES = ./...

test:
	@command -v mcp-inspector >/dev/null || echo "The tests against Node's MCP programs will be skipped; .ci/install provides those."
	@for p in bwrap claude codex; do command -v $$p >/dev/null || echo "The sandbox tests that need $$p will be skipped; .ci/install provides it."; done
	@test -n "$$REMIT_TEST_DOCKER_HOST" || echo "The sandbox tests on Docker will be skipped; as root, .ci/with-docker make test runs them."
	@command -v chromium >/dev/null || echo "The tests in a browser will be skipped; .ci/install provides chromium."
	@test -d ../shared/polarion || echo "Exchanges with the Polarion stand-in will not be validated; that takes Siemens' OpenAPI documents in ../shared/polarion."
	go test -timeout 20m $(TESTFLAGS) $(PACKAGES)

# The race detector makes OPA and SQLite several times as slow. So it watches the
# packages whose job is to run things side by side, and not SQLite or bcrypt within them.
RACING = ./gateway ./gateway/console/frame ./gateway/door/... ./gateway/policy ./gateway/tools/remote ./gateway/tools/team \
	$(addprefix ./gateway/,bridge budget dispatch holds inflight intake ledger mirror sandboxes server store upstream) \
	./polarion ./polarion/standin ./runner ./runner/webproxy ./sandbox
UNWATCHED = -gcflags=modernc.org/...=-race=false -gcflags=golang.org/x/crypto/...=-race=false

# Tests that are tagged !race, and all other packages, then run without it.
TAGGED = $(shell git grep -l '^//go:build !race' -- '*_test.go')
OTHERS = $(filter-out $(shell go list $(RACING)),$(shell go list ./...)) $(sort $(dir $(addprefix ./,$(TAGGED))))

test-race:
	$(MAKE) test TESTFLAGS='-race $(UNWATCHED) $(TESTFLAGS)' PACKAGES='$(RACING)'
	@$(MAKE) -s test PACKAGES='$(OTHERS)'

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')) && test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./... ./testdata/tracker
	golangci-lint run ./... ./testdata/tracker
	REGAL_DISABLE_VERSION_CHECK=true regal lint policies gateway/policy/check/site
	go run ./cmd/remit policy test policies --coverage 100

# One package at a time, so that benchmarks do not compete for the cores.
bench:
	go test -p 1 -run '^$$' -bench . -benchmem $(TESTFLAGS) ./...
