# Add to .gitlab-ci.yml, with a pipeline schedule. The shell runner needs perf, Tracemill and trace
# hardware. To accept a change, run a pipeline by hand with TRACEMILL_ACCEPT set to true.
nightly-trace:
  tags: [arm64]
  resource_group: nightly-trace
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  variables:
    TRACEMILL_GATES: jobs/gates.json
  script:
    - make
    - TRACEMILL_STATE="$HOME/tracemill/app" jobs/nightly.sh ./run-tests
  coverage: '/^  lines +\d+(?:\.\d+)?%/'
  artifacts:
    when: always
    paths: [report/]
    reports:
      junit: report/junit.xml
