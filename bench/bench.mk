LINES ?= 1000000
BENCH = go run ./bench --lines $(LINES) $(BENCHFLAGS)
PEERS = rsyslog rsyslog-elasticsearch libjemalloc2 goaccess chromium clickhouse-server clickhouse-client bzip2 zstd

.PHONY: bench bench-wide bench-scale bench-peers

bench: build bench-peers
	go build -tags bench -o bin/earshot-plain ./bench/plain
	$(BENCH) peers

bench-wide: build bench-peers
	$(BENCH) wide

bench-scale: build bench-peers
	$(BENCH) scale

bench-peers:
	dpkg -s $(PEERS) >/dev/null 2>&1 || { apt-get update && apt-get install -y --no-install-recommends $(PEERS); }
