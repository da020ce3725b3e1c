# Everything is installed into .venv and built under build/. Needs Python 3.11+ and a C++20 compiler.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile
JOBS := $(shell getconf _NPROCESSORS_ONLN)
PACKAGES = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_path('purelib'))")
SOURCES := $(shell find cpp python third_party/*.* -type f -not -name '*.pyc') CMakeLists.txt
CPP_FILES := $(shell find cpp tests/cpp tests/fuzz examples -name '*.cpp' -o -name '*.hpp')
DATA ?= data
RELEASES := 9c85ddf
FUZZ_CXX ?= clang++
FUZZ_SECONDS ?= 100
FUZZED := core/checks core/machine $(addprefix saving/,archive checksum file header json packer \
	platform record tree unpacker)

export PATH := $(CURDIR)/$(BIN):$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(JOBS)
# Packages are compiled to bytecode on first use, which is quicker than doing all at install.
unexport PYTHONDONTWRITEBYTECODE PYTHONPATH

.PHONY: demo test lint docs gallery sanitize sanitize-quick sanitize-address sanitize-thread fuzz \
	check-arm check-released check-install bench widths

# For your own file: make demo CSV=houses.csv TARGET=price OPTIONS="--drop id"
demo: .venv/leaveout .venv/group-demo
	$(BIN)/python examples/demo/demo.py $(if $(CSV),"$(CSV)") $(if $(TARGET),"$(TARGET)") $(OPTIONS)

test: .venv/leaveout .venv/group-test
	$(BIN)/cmake --build build/release
	$(BIN)/ctest --test-dir build/release --output-on-failure --parallel $(JOBS)
	$(BIN)/python -m pytest -q --numprocesses $(JOBS) --dist worksteal

lint: .venv/leaveout .venv/group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest leaveout._core --mypy-config-file pyproject.toml
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/python .ci/tidy.py build/release

docs: .venv/leaveout .venv/group-docs
	$(BIN)/mkdocs build --strict

gallery: .venv/leaveout .venv/group-demo
	$(BIN)/python docs/make_gallery.py

sanitize: sanitize-address sanitize-thread
sanitize-quick: QUICKLY := -DLEAVEOUT_SANITIZE_QUICKLY=ON
sanitize-quick sanitize-address: SANITIZERS := address,undefined
sanitize-thread: SANITIZERS := thread
sanitize-quick sanitize-address sanitize-thread: .venv/group-build
	$(BIN)/cmake -S . -B build/$@ -G Ninja -DCMAKE_PREFIX_PATH="$(PACKAGES)" -DLEAVEOUT_TESTS=ON \
		-DLEAVEOUT_SANITIZE=$(SANITIZERS) -DLEAVEOUT_EMULATE_AVX512=ON -DCMAKE_BUILD_TYPE=None $(QUICKLY)
	$(BIN)/cmake --build build/$@
	$(BIN)/ctest --test-dir build/$@ --output-on-failure --parallel $(JOBS)

# Needs clang with libFuzzer. The inputs that it finds stay in build/fuzz for the next run.
fuzz: .venv/group-build
	mkdir -p build/fuzz/corpus
	$(FUZZ_CXX) -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-D_GLIBCXX_ASSERTIONS -Icpp/include -Icpp/src -Itests/cpp -I"$(PACKAGES)/nlohmann_json/include" \
		tests/fuzz/archive.cpp $(FUZZED:%=cpp/src/%.cpp) -o build/fuzz/archive
	cd build/fuzz && ./archive corpus -max_total_time=$(FUZZ_SECONDS) -timeout=5 -malloc_limit_mb=16

# Needs Debian's g++-aarch64-linux-gnu and qemu-user.
check-arm: .venv/group-build
	$(BIN)/cmake -S . -B build/arm -G Ninja --toolchain tests/cpp/aarch64.cmake -DLEAVEOUT_TESTS=ON \
		-DCMAKE_PREFIX_PATH="$(PACKAGES)"
	$(BIN)/cmake --build build/arm
	$(BIN)/ctest --test-dir build/arm --output-on-failure --parallel $(JOBS)

# The examples of each released manual, in Python and C++, against today's library.
check-released: .venv/leaveout .venv/group-test
	set -e; for release in $(RELEASES); do \
		old=$(CURDIR)/build/released/$$release; rm -rf $$old; mkdir -p $$old; \
		git archive $$release README.md docs examples | tar -x -C $$old; \
		git archive $$release tests/python/test_docs.py | tar -x -C $$old; \
		MPLBACKEND=Agg $(BIN)/python -m pytest -q -c /dev/null -p no:cacheprovider $$old/tests; \
		$(BIN)/cmake -DSOURCE=$$old -DBUILD=$(CURDIR)/build/release -DCOMPILER=$(CXX) \
			-P tests/cpp/embedding.cmake; \
	done

check-install: .venv/group-build .venv/group-release
	$(BIN)/python tests/install/check.py

bench: .venv/leaveout .venv/group-bench
	$(BIN)/python -m bench.speed --data $(DATA)

widths: .venv/leaveout .venv/group-bench
	$(BIN)/python -m bench.studies.interval_widths --data $(DATA)

.venv/pip:
	$(PYTHON) -m venv .venv
	$(PIP) --upgrade 'pip>=25.1'
	touch $@

.venv/group-%: pyproject.toml .venv/pip
	$(PIP) --group $*
	touch $@

# The tests run against this installed wheel, and the C++ tests reuse its build.
.venv/leaveout: $(SOURCES) .venv/group-build
	@echo "Compiling leaveout, which takes a few minutes the first time."
	$(PIP) --no-build-isolation -C build-dir=build/release -C cmake.define.LEAVEOUT_TESTS=ON '.[plot]'
	touch $@
