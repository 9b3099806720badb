# Every target sets up what it needs in .venv. PYTHON=python3.12 chooses the interpreter.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
SAMPLE := listnet_fast/sample
EXTRAS := $(CURDIR)/.venv/extras
COMPILED := setup.py pyproject.toml $(wildcard src_c/* listnet_fast/_kernels/*.px[di] listnet_fast/_kernels/*.pyx)

.PHONY: demo test test-extras lint bench check-dist

demo: .venv/.built
	mkdir -p build
	"$(BIN)/python" -m listnet_fast.train --nbest $(SAMPLE)/dev.nbest.gz --ref $(SAMPLE)/dev.ref --out build/model.json
	"$(BIN)/python" -m listnet_fast.rescore --model build/model.json --nbest $(SAMPLE)/test.nbest.gz --out build/test.out
	head -n 3 build/test.out
	"$(BIN)/python" -m listnet_fast.evaluate --model build/model.json --nbest $(SAMPLE)/test.nbest.gz --ref $(SAMPLE)/test.ref --report build/report.html
	@echo "Open build/report.html to see why."

test: .venv/.test
	"$(BIN)/python" -m pytest

# The tests of the neural and ngram extras, on tiny models that they make themselves.
test-extras: .venv/.test .venv/.extras
	"$(EXTRAS)/bin/python" -c "import kenlm, torch, transformers"
	HF_HUB_OFFLINE=1 "$(EXTRAS)/bin/python" -m pytest tests/features/models $(wildcard tests/features/corpus)

lint: .venv/.lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: .venv/.built
	"$(BIN)/python" -m bench $(ARGS)

# The wheel is built from the sdist, installed in an empty environment and run away from the sources.
check-dist: .venv/.lint
	rm -rf build/check && mkdir -p build/check
	"$(BIN)/python" -m build --outdir build/check > build/check/log 2>&1 || { cat build/check/log; exit 1; }
	cd build/check && $(PYTHON) -m venv env && env/bin/pip install --quiet ./*.whl
	cd build/check && sample=$$(echo env/lib/*/site-packages/$(SAMPLE)) \
	  && env/bin/listnet-fast train --nbest $$sample/dev.nbest.gz --ref $$sample/dev.ref --out model.json \
	  && env/bin/python -m listnet_fast.rescore --model model.json --nbest $$sample/test.nbest.gz --out test.out \
	  && env/bin/listnet-fast evaluate --model model.json --nbest $$sample/test.nbest.gz --ref $$sample/test.ref --report page.html \
	  && test $$(wc -l < test.out) -eq $$(wc -l < $$sample/test.ref)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.built: $(COMPILED) | .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet --editable .
	touch $@

.venv/.test: $(COMPILED) | .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet --editable ".[test]"
	touch $@ .venv/.built

.venv/.lint: pyproject.toml | .venv/.test
	"$(BIN)/python" -m pip install --quiet build mypy ruff types-tqdm
	touch $@

# An environment of its own, so that .venv stays free of PyTorch. It borrows the compiled package and
# pytest from .venv. PyTorch comes first, or another package would choose its build.
.venv/.extras: pyproject.toml | .venv/.test
	$(PYTHON) -m venv "$(EXTRAS)"
	"$(BIN)/python" -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
	  > "$$("$(EXTRAS)/bin/python" -c 'import site; print(site.getsitepackages()[0])')/base.pth"
	"$(BIN)/python" -c "from importlib.metadata import requires; print(*requires('listnet-fast'), sep='\\n')" \
	  | sed -n -E 's/; extra == "(neural|ngram)"//p' > "$(EXTRAS)/requirements.txt"
	"$(EXTRAS)/bin/python" -m pip install --quiet torch==2.13.0
	"$(EXTRAS)/bin/python" -m pip install --quiet --requirement "$(EXTRAS)/requirements.txt" sacremoses
	touch $@
