GOLANGCI_VERSION := 2.12.2
GOLANGCI_HOME    := $(CURDIR)/.tools/golangci-lint-$(GOLANGCI_VERSION)
GOLANGCI         := $(GOLANGCI_HOME)/bin/golangci-lint

CONSOLE := runtime/admin/console
DIST    := runtime/admin/dist
# npm writes this file at the end of each install.
NPM_PACKAGES := $(CONSOLE)/node_modules/.package-lock.json

# The directory of each Go module. Like the go command, this leaves out testdata and hidden directories.
GO_MODULES := $(sort $(dir $(shell find . \( -name '.?*' -o -name testdata -o -name node_modules \) -prune -o -name go.mod -print)))
# $(call in-modules,MODULES,COMMAND) runs COMMAND in each of them, and fails if it failed in any.
in-modules = (status=0; for module in $(1); do echo "cd $$module &&" '$(2)'; (cd $$module && $(2)) || status=1; done; exit $$status)
in-each-module = @$(call in-modules,$(GO_MODULES),$(1))
GO_TEST := SUNDIAL_REQUIRE_SERVERS=1 go test -race -count=1 -p 2 ./...

.PHONY: test lint tidy tidy-check cross console console-check generate-check servers node golangci-lint
# Two installs must not run at once.
.NOTPARALLEL:

# Install what is missing, then run every Go test against real servers.
# The other modules' tests mostly wait for those servers, so they run beside the main module's.
test: servers $(NPM_PACKAGES)
	@$(call in-modules,$(filter-out ./,$(GO_MODULES)),$(GO_TEST)) & \
	$(call in-modules,./,$(GO_TEST)); main=$$?; wait $$! && exit $$main

lint: golangci-lint
	$(call in-each-module,"$(GOLANGCI)" run --allow-parallel-runners ./...)
	$(call in-each-module,go build -o /dev/null ./...)

tidy:
	$(call in-each-module,go mod tidy)

tidy-check:
	$(call in-each-module,go mod tidy -diff)

# Check that the library and both commands build without cgo for each system. It takes minutes, so CI leaves it out.
cross:
	@for target in linux/amd64 darwin/arm64 windows/amd64; do \
		echo "$$target"; \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build ./cmd/sundial ./cmd/sundialvet ./gen/... ./runtime/... || exit; \
	done

# Rebuild the console's committed files.
console: $(NPM_PACKAGES)
	cd $(CONSOLE) && npm run build

# Check the console's sources, and that the committed files are built from them.
console-check: node
	cd $(CONSOLE) && npm ci && npm run lint && npm run typecheck && CI=1 npm test && npm run build
	@changes=$$(git status --porcelain --untracked-files=all --ignored -- $(DIST)) && \
	if [ -n "$$changes" ]; then \
		printf '%s\n' "$$changes" "$(DIST) differs from git: run 'make console' and commit the result." >&2; exit 1; \
	fi

# Check that the generated code is current: the stored records' encoding, and each example's registry.
generate-check:
	go generate ./runtime/internal/policy && git diff --exit-code -- runtime/internal/policy/stored_gen.go
	@files=$$(find examples -name sundial_gen.go) && \
	if [ -z "$$files" ]; then echo "No sundial_gen.go under examples/." >&2; exit 1; fi && \
	for file in $$files; do \
		echo "cd $${file%/*} && go tool sundial generate --check ./..."; \
		(cd "$${file%/*}" && go tool sundial generate --check ./...) || exit; \
	done

servers:
	@.ci/install gcc redis-server redis-sentinel mariadb-server postgresql pgbouncer zookeeper chromium prometheus

node:
	@.ci/install nodejs npm

$(NPM_PACKAGES): $(CONSOLE)/package.json $(CONSOLE)/package-lock.json | node
	@echo "Installing the console's npm packages into $(CONSOLE)/node_modules."
	cd $(CONSOLE) && npm ci

# conda-forge's build arrives in seconds; compiling takes minutes.
golangci-lint:
	@[ -x "$(GOLANGCI)" ] || { \
		echo "Installing golangci-lint $(GOLANGCI_VERSION) into .tools/."; \
		if command -v micromamba >/dev/null; then \
			micromamba create --yes --quiet --prefix "$(GOLANGCI_HOME)" --channel conda-forge golangci-lint=$(GOLANGCI_VERSION); \
		else \
			GOBIN="$(GOLANGCI_HOME)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION); \
		fi; \
	}
