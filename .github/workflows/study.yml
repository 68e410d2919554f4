name: study

# Never add a trigger that a pull request can cause: this runs on our own machine.
on:
  workflow_dispatch:
  schedule:
    - cron: "0 2 1 * *"

permissions:
  contents: read

concurrency: study

jobs:
  study:
    if: github.ref == 'refs/heads/main' && vars.REPROLIB_DATA != ''
    runs-on: [self-hosted, gpu]
    timeout-minutes: 7000
    env:
      REPROLIB_DATA: ${{ vars.REPROLIB_DATA }}
      # Outside the workspace, which each checkout empties, so that the next run resumes.
      REPROLIB_CACHE: ~/.cache/reprolib
    steps:
      - uses: actions/checkout@v4
      - run: make install
      - run: .venv/bin/pytest -m cuda
      - run: make study ARGS="-p profile full -p device cuda"
      - run: make bench
      - uses: actions/upload-artifact@v4
        with:
          name: results
          path: |
            book/chapters
            book/results
            !book/results/**/*.parquet
      - run: make book
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    needs: study
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
