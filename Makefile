NAME    := fornax-acquire-exec
PREFIX  ?= /usr/local
COMMIT  := $(shell git rev-parse HEAD 2>/dev/null || echo unknown)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD   := CGO_ENABLED=0 go build -trimpath -buildvcs=false \
	-ldflags '-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)'
# With the flags of BUILD, so that the two compile their packages once.
MANPAGES := CGO_ENABLED=0 go run -trimpath -buildvcs=false ./exec/manpages
# The race detector needs cgo, and cgo a C compiler.
RACE     = $(shell CGO_ENABLED=1 go build -race -o /dev/null runtime/cgo 2>/dev/null && echo -race)

PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
FUZZTIME  ?= 2m
# Property tests draw the same cases in every run. 0 asks for new ones.
export RAPID_SEED ?= 1

# nfpm is a build tool, and no part of the module.
NFPM_MODULE := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2
NFPM        ?= go run $(NFPM_MODULE)
# The packages need an address. Whoever publishes them sets their own.
MAINTAINER  ?= Unnamed packager <packager@example.invalid>
# Archives and packages are dated by the last commit, so that two builds of it are the same bytes.
export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 0)

.PHONY: build quick test lint demo install bench fuzz dist clean

build:
	$(BUILD) -o bin/$(NAME) ./exec/$(NAME)

# tests/quick_test.go says which end-to-end tests -short keeps.
quick:
	go test -short -count=1 ./...

# ./tests takes longest, so it starts first. Its tests often wait, so three run at a time.
test:
	$(if $(RACE),CGO_ENABLED=1 go test -race,go test) -count=1 -parallel 3 -timeout 75m ./tests ./...

lint:
	.ci/lint $(ONLY)

demo: build
	sh tests/demo.sh bin/$(NAME)

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/$(NAME) '$(DESTDIR)$(PREFIX)/bin/$(NAME)'
	$(MANPAGES) '$(DESTDIR)$(PREFIX)/share'

bench: build
	go run ./tests/bench bin/$(NAME) $(ONLY)

fuzz:
	set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ target; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME); \
	done

# Needs GNU tar and date.
dist:
	rm -rf dist
	set -e; export VERSION='$(VERSION)' MAINTAINER='$(MAINTAINER)' NFPM='$(NFPM)'; \
	for platform in $(PLATFORMS); do \
		tree=dist/$(NAME)_$(VERSION)_$$platform; \
		$(MANPAGES) "$$tree/share"; \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} $(BUILD) -o "$$tree/bin/$(NAME)" ./exec/$(NAME); \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} sh exec/packaging/dist.sh "$$tree"; \
	done
	cd dist && sha256sum $(NAME)* > SHA256SUMS

clean:
	rm -rf bin dist
