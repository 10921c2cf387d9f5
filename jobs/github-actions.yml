# Copy to .github/workflows/nightly.yml. The runner needs perf, Tracemill and trace hardware.
name: Nightly trace
on:
  schedule:
    - cron: "30 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline even if a gate fails
        type: boolean
concurrency: nightly-trace
permissions:
  contents: read
jobs:
  trace:
    runs-on: [self-hosted, ARM64]
    env:
      TRACEMILL_GATES: jobs/gates.json
      TRACEMILL_ACCEPT: ${{ inputs.accept }}
    steps:
      - uses: actions/checkout@v4
      - run: make
      - run: TRACEMILL_STATE="$HOME/tracemill/app" jobs/nightly.sh ./run-tests
      - if: always()
        run: test ! -f report/summary.md || cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: tracemill-report
          path: report
