CARGO ?= cargo
IMAGE ?= stowgate:$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
FUZZ_SECONDS ?= 180
WITH := scripts/with-tools.sh
CLUSTER := etcd kube-apiserver kubectl openssl
TEST := $(WITH) $(CLUSTER) helm kube-controller-manager -- $(CARGO) test --locked
STOWGATE := $(or $(CARGO_TARGET_DIR),target)/debug/stowgate

.NOTPARALLEL:
.PHONY: help build demo playground test crds e2e neighbours bench ecosystem fuzz lint generate certs image release

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "%-11s %s\n", $$1, $$2 }' Makefile

build: ## Build the debug binary
	$(CARGO) build --locked

demo: ## Show Stowgate at work on a throwaway API server. SCENES picks scenes by name
	@$(CARGO) build --locked --bins --example demo
	@$(WITH) $(CLUSTER) -- $(dir $(STOWGATE))examples/demo

playground: ## Keep such an API server up for your own manifests, until Ctrl-C
	@$(CARGO) build --locked --bins --example demo
	@$(WITH) $(CLUSTER) -- $(dir $(STOWGATE))examples/demo --playground

test: ## Run every test. After `make crds`, they use other projects' real CRDs
ifneq ($(STOWGATE_UPSTREAM)$(STOWGATE_UPSTREAM_CRDS),)
	$(TEST)
else ifneq ($(wildcard .crds)$(filter crds,$(MAKECMDGOALS)),)
	scripts/download-crds.sh
	STOWGATE_UPSTREAM_CRDS="$(CURDIR)/.crds" $(TEST)
else
	$(TEST)
	@echo "The tests ran on stand-ins for other projects' CRDs. 'make crds' downloads the real ones."
endif
ifneq ($(STOWGATE_UPSTREAM),)
	$(TEST) --test suite -- --ignored upstreams_
endif
ifneq ($(STOWGATE_ROOK_CHARTS),)
	$(TEST) --lib -- --ignored the_model_renders_and_refuses_what_helm_does
endif
ifneq ($(STOWGATE_OTHER_CHARTS),)
	$(TEST) --lib -- --ignored the_other_charts
endif
ifneq ($(STOWGATE_REPOSITORIES),)
	$(TEST) --lib -- --ignored real_repositories
endif
ifneq ($(STOWGATE_CHECK_CASES),)
	$(TEST) --test suite -- --ignored the_labelled_repositories
endif

crds: ## Download other projects' real CRDs into .crds, for the tests
	scripts/download-crds.sh

e2e: ## As root on Linux: run the built image in pods on a real node. E2E picks tests by name
	$(WITH) $(CLUSTER) helm kubelet kube-proxy kube-scheduler kube-controller-manager -- tests/e2e/run.sh $(E2E) --skip neighbours::

neighbours: ## The same beside Rook, Flux and the other real programs: downloaded, or from the folder NEIGHBOURS
ifeq ($(NEIGHBOURS),)
	tests/e2e/node/node.sh prepare
	$(WITH) kubectl -- scripts/download-neighbours.sh
else
	@test -d "$(NEIGHBOURS)" || { echo "set NEIGHBOURS to a folder laid out as docs/testing.md says" >&2; exit 1; }
endif
	STOWGATE_NEIGHBOURS="$$(realpath "$(or $(NEIGHBOURS),.e2e/neighbours)")" \
	  $(WITH) $(CLUSTER) helm kubelet kube-proxy kube-scheduler kube-controller-manager -- tests/e2e/run.sh neighbours::$(E2E)

bench: ## Measure speed and memory, on Linux with two cores. BENCH picks parts by name
	$(WITH) $(CLUSTER) opa h2load -- $(CARGO) bench --locked --bench bench -- $(BENCH)

ecosystem: build ## Check the git repositories in the folder REPOSITORIES, and print what differs from the former run
	scripts/ecosystem.sh $(STOWGATE) "$(REPOSITORIES)"

fuzz: ## Run each fuzz target for FUZZ_SECONDS. Needs cargo-fuzz
	for target in $(notdir $(wildcard tests/fuzz/seeds/*)); do \
	  mkdir -p tests/fuzz/corpus/$$target && $(CARGO) fuzz run --sanitizer none --fuzz-dir tests/fuzz $$target \
	    tests/fuzz/corpus/$$target tests/fuzz/seeds/$$target -- -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

lint: ## Check formatting, clippy's lints, licences, scripts, workflows, the chart and its alerts
	$(CARGO) fmt --all --check
	$(CARGO) check --locked
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy --locked --test e2e -- -D warnings
	$(WITH) shellcheck -- shellcheck --external-sources .ci/run $$(find certs scripts src tests -name '*.sh' -not -path '*/target/*')
	$(WITH) helm -- helm lint --strict --quiet manifests/chart
	$(WITH) cargo-deny -- cargo-deny --locked check licenses sources
	$(WITH) actionlint shellcheck -- actionlint .github/workflows/*.yaml
	$(WITH) promtool -- tests/alerts/run.sh

generate: build ## Rewrite the rules' pages and messages, the CRDs, the webhooks, the roles and the kustomization's objects
	$(WITH) helm -- scripts/generate.sh $(STOWGATE)
	UPDATE_EXPECT=1 $(CARGO) test --locked --lib testing::examples

certs: ## Make development certificates in certs/dev
	$(WITH) openssl -- certs/dev.sh

image: ## Build the container image, named by IMAGE
	scripts/image.sh $(IMAGE)

release: ## Build the release of TAG into dist/TAG, for the image repository IMAGE_REPOSITORY
	scripts/release.sh "$(TAG)"
