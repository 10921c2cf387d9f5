<?xml version="1.0" encoding="UTF-8"?>
{{#gating}}
<testsuites name="Tracemill" tests="{{count}}" failures="{{failed}}" errors="{{undecided}}">
<testsuite name="Tracemill gates: {{$report_title}}" tests="{{count}}" failures="{{failed}}" errors="{{undecided}}" skipped="0" time="0">
{{#all}}
{{#pass}}
<testcase classname="tracemill.gates" name="{{name}}" time="0"><system-out>{{message}}</system-out></testcase>
{{/pass}}
{{#fail}}
<testcase classname="tracemill.gates" name="{{name}}" time="0"><failure type="fail" message="{{message}}">{{>gates/junit_detail.xml}}</failure></testcase>
{{/fail}}
{{#inconclusive}}
<testcase classname="tracemill.gates" name="{{name}}" time="0"><error type="inconclusive" message="{{message}}">{{>gates/junit_detail.xml}}</error></testcase>
{{/inconclusive}}
{{/all}}
</testsuite>
</testsuites>
{{/gating}}
