VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD = go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
FUZZTIME ?= 10s

.PHONY: build shipper test lint fuzz

build:
	$(BUILD) -o bin/earshot ./cmd/earshot

# Static, with every input, filter and output, but without DuckDB and so without reports.
shipper:
	CGO_ENABLED=0 $(BUILD) -o bin/earshot-shipper ./cmd/earshot

test:
	go run ./internal/testenv/withcluster go test -race -vet=off -timeout 20m ./...

lint:
	go vet ./...
	CGO_ENABLED=0 go build -o /dev/null ./cmd/earshot
	golangci-lint run

fuzz:
	@grep -r --include='*_test.go' -oE '^func Fuzz\w+' . | sed -E 's|/[^/]*:func | |' | while read -r dir name; do \
		echo "$$dir $$name"; go test "$$dir" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

-include bench/bench.mk packaging/dist.mk
