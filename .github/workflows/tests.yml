name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.12", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install from wheels alone
        run: python -m pip install --only-binary ":all:" -c requirements.lock ".[demo]"
      - run: corpusstore demo
      - run: python -m pip install -c requirements.lock -e ".[test]"
      - run: python -m pytest -n 2

  lowest-versions:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install uv
      - run: uv venv && uv pip install --resolution lowest-direct --only-binary ":all:" -e ".[test]"
      - run: .venv/bin/pytest -n 2

  linters:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install -c requirements.lock -e ".[dev]"
      - run: ruff check . && ruff format --check . && mypy && lint-imports
