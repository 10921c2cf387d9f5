{{! Starts a chart of `count` level bars, one for each row of $bars, the first at the top. }}
reset
set encoding utf8
set terminal svg size 620,({{count}} * 24 + 36) dynamic noenhanced font 'sans-serif,12' background '#ffffff'
set lmargin at screen 0.37
set rmargin at screen 0.85
set tmargin at screen 1 - 4.0 / ({{count}} * 24 + 36)
set bmargin at screen 30.0 / ({{count}} * 24 + 36)
unset key
set border 0
set tics scale 0 nomirror
set format x '%g%%'
set grid xtics back linetype 1 linecolor '#d0d5dd' linewidth 0.6
set yrange [{{count}} - 0.5:-0.5]
set style fill solid noborder
$bars << END
{{#bars}}
{{name}} {{share|hundredths}} {{figure}}
{{/bars}}
END
