# build, run, dist, test and bench need only Go, make and git. What lint and the tests
# against outside programs need, .ci/install puts in .tools.
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(TOOLS)/conda/bin:$(TOOLS)/npm/node_modules/.bin:$(PATH)

# What is built and tested is static, as what is shipped is.
export CGO_ENABLED = 0

# Property tests draw the same cases in every run, unless another seed is given.
export RAPID_SEED ?= 1

.PHONY: build run dist test test-race lint bench fuzz soak

build:
	go build -o bin/remit ./cmd/remit

run: build
	bin/remit demo $(ARGS)

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

# A commit gives the same bytes wherever Go and git are of the same versions:
# the binary holds no path or time, and git archive dates each file by the commit.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=remit-$(VERSION)-$$platform; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -buildvcs=false -ldflags '-s -w -X main.release=$(VERSION)' -o dist/$$platform/remit ./cmd/remit; \
		git -c tar.umask=022 archive -o dist/$$name.tar.gz --prefix=$$name/ --add-file=dist/$$platform/remit HEAD README.md CHANGELOG.md docs deploy sandbox/Dockerfile; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

PACKAGES = ./...

test:
	@command -v mcp-inspector >/dev/null || echo "The tests against Node's MCP programs will be skipped; .ci/install provides those."
	@for p in bwrap claude codex; do command -v $$p >/dev/null || echo "The sandbox tests that need $$p will be skipped; .ci/install provides it."; done
	@test -n "$$REMIT_TEST_DOCKER_HOST" || echo "The sandbox tests on Docker will be skipped; as root, .ci/with-docker make test runs them."
	@command -v opa >/dev/null || echo "The check of a signed bundle by stock OPA will be skipped; .ci/install provides opa."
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
	$(MAKE) test CGO_ENABLED=1 TESTFLAGS='-race $(UNWATCHED) $(TESTFLAGS)' PACKAGES='$(RACING)'
	@$(MAKE) -s test PACKAGES='$(OTHERS)'

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')) && test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./... ./testdata/tracker
	golangci-lint run ./... ./testdata/tracker
	REGAL_DISABLE_VERSION_CHECK=true regal lint policies gateway/policy/check/site docs/examples/site
	go run ./cmd/remit policy test policies --coverage 100

# The whole of what the tests take a sample of, and the limits under 1 GB. See docs/faults.md.
soak:
	go test -timeout 1h -count 1 ./gateway/server -run EachWriteOf -whole-matrix
	go test -timeout 2h -count 1 -v ./cmd/remit -run 'KillUnderLoad|Within1GB' -kill-rounds 200 -memory-cap

# One package at a time, so that benchmarks do not compete for the cores.
bench:
	go test -p 1 -run '^$$' -bench . -benchmem $(TESTFLAGS) ./...

# Go fuzzes one target at a time. The tests run only each target's seeds.
FUZZTIME = 30s

fuzz:
	@git grep -oE '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$file"; \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "./$$(dirname "$$file")" </dev/null || exit 1; \
	done
