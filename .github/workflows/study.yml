name: study

# Never add a trigger that a pull request can cause: this runs on our own machine.
on:
  workflow_dispatch:
    inputs:
      profile:
        description: The plan's own profile checks and publishes the book. full only keeps its result files.
        type: choice
        options: [plan, full]
        default: plan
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
      - run: make test-gpu
      - if: inputs.profile != 'full'
        run: make rerun ARGS="-p device cuda"
      - if: inputs.profile == 'full'
        run: make rerun ARGS="-p device cuda -p profile full"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: |
            rerun
            !rerun/**/units.parquet
      - if: inputs.profile != 'full'
        run: .venv/bin/python book/agreement.py rerun/results
      - if: inputs.profile != 'full'
        run: make book
      - if: inputs.profile != 'full'
        uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: inputs.profile != 'full'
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
