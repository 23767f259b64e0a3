NAME    := fornax-acquire-exec
PREFIX  ?= /usr/local
COMMIT  := $(shell git rev-parse HEAD 2>/dev/null || echo unknown)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD   := CGO_ENABLED=0 go build -trimpath -buildvcs=false \
	-ldflags '-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)'
# The race detector needs cgo, and cgo a C compiler.
RACE     = $(shell CGO_ENABLED=1 go build -race -o /dev/null errors 2>/dev/null && echo -race)

PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
FUZZTIME  ?= 2m
# Archives are dated by the last commit, so that two builds of it are the same bytes.
export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 0)

.PHONY: build test demo install bench fuzz dist clean

build:
	$(BUILD) -o bin/$(NAME) ./exec/$(NAME)

test:
	$(if $(RACE),CGO_ENABLED=1 go test -race,go test) -count=1 -timeout 30m ./...

demo: build
	sh tests/demo.sh bin/$(NAME)

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/$(NAME) '$(DESTDIR)$(PREFIX)/bin/$(NAME)'
	go run ./exec/manpages '$(DESTDIR)$(PREFIX)/share'

bench: build
	go run ./tests/bench bin/$(NAME) $(ONLY)

fuzz:
	set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ target; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME); \
	done

# Needs GNU tar.
dist:
	rm -rf dist
	go run ./exec/manpages dist/share
	set -e; for platform in $(PLATFORMS); do \
		top=$(NAME)_$(VERSION)_$$platform; \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} $(BUILD) -o dist/$$top/bin/$(NAME) ./exec/$(NAME); \
		cp -R dist/share README.md docs adr dist/$$top/; \
		tar -C dist --sort=name --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 --numeric-owner \
			--mode=u+rw,go=rX,a-s -cf dist/$$top.tar $$top; \
		gzip -n9 dist/$$top.tar; \
		rm -r dist/$$top; \
	done
	rm -r dist/share
	cd dist && sha256sum *.tar.gz > SHA256SUMS

clean:
	rm -rf bin dist
