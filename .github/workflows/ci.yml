name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # one test installs the package from this clone's git URL
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run
      - run: cp _build/estimating-ability.pdf _build/html/
      - uses: actions/upload-artifact@v7
        with:
          name: book-python-${{ matrix.python }}
          path: _build/html
