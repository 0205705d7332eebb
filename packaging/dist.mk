# `make dist` builds a tarball, a .deb and an .rpm of each flavour for each architecture, in dist/.
FLAVOURS ?= earshot earshot-shipper
ARCHES ?= amd64 arm64
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

.PHONY: dist generate

dist:
	@set -e; for flavour in $(FLAVOURS); do for arch in $(ARCHES); do \
		NFPM='$(NFPM)' packaging/build.sh $$flavour $$arch '$(VERSION)'; \
	done; done
	cd dist && sha256sum *.tar.gz *.deb *.rpm > SHA256SUMS

# The option reference and the JSON Schema. A test fails when they are stale.
generate:
	CGO_ENABLED=0 go run ./internal/reference/generate
