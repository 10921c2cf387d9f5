width = {{width}}
set xrange [0:{{columns}} * width]
set format x '%g {{?in_seconds}}s{{/in_seconds}}{{?in_milliseconds}}ms{{/in_milliseconds}}{{?in_microseconds}}µs{{/in_microseconds}}'
