VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD = go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
FUZZTIME ?= 10s
# Compiling takes longer than testing. So checks leave out debug data, do not optimise the huge
# Elasticsearch client, and all have -race, which lets them share what they compile.
CHECKING := $(shell go env GOFLAGS) -gcflags=all=-dwarf=false '-gcflags=github.com/elastic/go-elasticsearch/v8/...=-dwarf=false -N -l'

.PHONY: build shipper test lint fuzz

build:
	$(BUILD) -o bin/earshot ./cmd/earshot

# Static, with every input, filter and output, but without DuckDB and so without reports.
shipper:
	CGO_ENABLED=0 $(BUILD) -o bin/earshot-shipper ./cmd/earshot

# The crash test mostly waits, so it starts first.
test:
	GOFLAGS="$(CHECKING)" go run -race ./internal/testenv/withcluster go test -race -vet=off -p 3 -timeout 20m ./tests/crash ./...

lint:
	GOFLAGS="$(CHECKING)" go vet -race ./...
	GOFLAGS="$(CHECKING)" CGO_ENABLED=0 go build -o /dev/null ./cmd/earshot
	GOFLAGS="$(CHECKING) -race" golangci-lint run

fuzz:
	@grep -r --include='*_test.go' -oE '^func Fuzz\w+' . | sed -E 's|/[^/]*:func | |' | while read -r dir name; do \
		echo "$$dir $$name"; go test "$$dir" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s || exit 1; \
	done

-include bench/bench.mk packaging/dist.mk
