<?xml version="1.0" encoding="UTF-8"?>
<coverage {{>cobertura/rates.xml}} lines-covered="{{line_total.hit}}" lines-valid="{{line_total.total}}" branches-covered="{{outcome_total.hit}}" branches-valid="{{outcome_total.total}}" version="tracemill {{version}}" timestamp="0">
<sources><source>{{source}}</source></sources>
<packages>
{{#packages}}
<package name="{{name}}" {{>cobertura/rates.xml}}>
<classes>
{{#classes}}
<class name="{{name}}" filename="{{filename}}" {{>cobertura/rates.xml}}>
<methods>
{{#methods}}
<method name="{{name}}" signature="{{signature}}" {{>cobertura/rates.xml}}><lines><line number="{{number}}" hits="{{hits}}" branch="false"/></lines></method>
{{/methods}}
</methods>
<lines>
{{#lines}}
<line number="{{number}}" hits="{{hits}}" {{^outcomes}}branch="false"{{/outcomes}}{{#outcomes}}branch="true" condition-coverage="{{percent}}% ({{hit}}/{{total}})"{{/outcomes}}/>
{{/lines}}
</lines>
</class>
{{/classes}}
</classes>
</package>
{{/packages}}
</packages>
</coverage>
