# Most targets pass ARGS on: make loadtest ARGS=--help

VERSION   ?= $(or $(patsubst v%,%,$(shell git describe --tags --always --dirty 2>/dev/null)),dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
COMPOSE   ?= $(shell docker compose version >/dev/null 2>&1 && echo docker compose || echo docker-compose)
PKGS      ?= ./...
TEST       = scripts/test.sh $(if $(filter 1,$(RACE)),-race)

.DEFAULT_GOAL := help
.PHONY: help run compose cluster cluster-vitess build dist loadtest jmeter bench bench-locks lab chaos test test-mariadb test-vitess test-compose screenshots lint servers

help: ## List these targets
	@awk -F ':.*## ' '/^##@ / { print "\n" substr($$0, 5) } /^[a-z-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

##@ Run

run: build ## Serve the demo on 127.0.0.1:8080, with nothing but Go installed
	bin/seckill demo $(ARGS)

# Compose sees only the shell's GOPROXY, and not one that `go env -w` has saved.
WITH_GOPROXY = proxy=$$(go env GOPROXY 2>/dev/null) && export GOPROXY="$$proxy";

compose: ## Build and run docker-compose.yml, through the module mirror that Go uses here
	$(WITH_GOPROXY) $(COMPOSE) up --build $(ARGS)

cluster: ## Run docker-compose.yml as local processes: MySQL, Redis, two instances, nginx
	go build -o bin/cluster ./tools/cluster
	bin/cluster $(ARGS)

cluster-vitess: ## The same on a Vitess keyspace of two shards, which it builds once
	scripts/servers.sh cluster
	go build -o bin/cluster ./tools/cluster
	bin/cluster -vitess $(ARGS)

build: ## Build bin/seckill
	go build -ldflags '-X main.version=$(VERSION)' -o bin/seckill ./cmd/api

dist: ## Build release archives and checksums in dist/ (VERSION, PLATFORMS)
	scripts/dist.sh '$(VERSION)' $(PLATFORMS)

##@ Measure and break

loadtest: ## Send a crowd to a running service, then audit the result
	go run ./loadtest $(ARGS)

jmeter: ## Run the JMeter plan against a running service, then audit the result
	go run ./loadtest --jmeter $(ARGS)

bench: ## Benchmark orders, payments and expiry on real servers
	go run ./tools/bench service $(ARGS)

bench-locks: ## Benchmark every lock back end
	go run ./tools/bench locks $(ARGS)

lab: ## Show each locking mistake doing harm, and then its fix
	go run ./tools/lab $(ARGS)

chaos: ## Inject faults in the middle of a sale, then judge the history
	go run ./tools/chaos $(ARGS)

##@ Develop

test: ## Run the tests (PKGS to choose packages, RACE=1 for the race detector)
	$(TEST) $(PKGS) $(ARGS)

test-mariadb: export SECKILL_TEST_DB = mariadb
test-mariadb: ## Run the migration, store and race tests on MariaDB
	$(TEST) ./migrations ./internal/mysqlpool ./internal/repo ./internal/service/... ./internal/lock/mysqllock -skip 'TestConformance/.*/many_names' $(ARGS)
	$(TEST) ./test/e2e -run '^TestRace' $(ARGS)

test-vitess: export SECKILL_TEST_DB = vitess
test-vitess: ## Run the store, race and walk-through tests on Vitess (SHORT=1 for the most telling)
	scripts/servers.sh cluster
ifeq ($(SHORT),1)
	$(TEST) -p 1 ./internal/repo ./test/e2e ./tools/cluster -short -run 'Vitess|^TestAFrozen|^TestRaceOf(Fifty|OneUserAt|ManyAccounts|TwoTills)' $(ARGS)
else
	$(TEST) -p 1 ./internal/repo ./internal/service/order ./internal/service/expiry ./test/docs $(ARGS)
	$(TEST) -p 1 ./test/e2e ./tools/cluster -run '^TestRace|Vitess' -skip 'RollingRestart' $(ARGS)
endif

test-compose: ## Build the image, then sell, load-test and restart on a Docker engine
	$(WITH_GOPROXY) COMPOSE='$(COMPOSE)' scripts/test-compose.sh

screenshots: ## Make the manual's pictures of the page, in docs/images
	$(TEST) ./internal/handler/page -run 'Tour|BrowsersChinese' -screenshots '$(CURDIR)/docs/images' $(ARGS)

# The linter's default cache is shared by every clone, and replays findings
# under the paths of whichever clone made them.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.servers/lint-cache
lint: ## Run golangci-lint, go vet and actionlint
	scripts/servers.sh lint
	.servers/lint/bin/golangci-lint run $(ARGS) $(PKGS)
	go vet $(PKGS)
	.servers/lint/bin/actionlint .github/workflows/*.yml

servers: ## Install every server that the tests use into .servers
	scripts/servers.sh $(ARGS)
