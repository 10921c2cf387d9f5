reset
set encoding utf8
set terminal svg size 420,170 dynamic noenhanced font 'sans-serif,11' background '#ffffff'
set lmargin at screen 0.12
set rmargin at screen 0.93
set tmargin at screen 0.88
set bmargin at screen 0.16
unset key
set border 1 linecolor '#d0d5dd'
set tics scale 0 nomirror
set xrange [-0.5:{{last}} + 0.5]
set yrange [{{low}}:{{high}}]
set ytics {{tic}} format '%g{{suffix}}{{?is_percent}}%%{{/is_percent}}'
set grid ytics back linetype 1 linecolor '#d0d5dd' linewidth 0.6
set xtics ({{#tics|1}}'{{name}}' {{x}}{{/tics}})
{{#tics}}
set xtics add ('{{name}}' {{x}})
{{/tics}}
{{#steps}}
set arrow from {{x}}, graph 0 to {{x}}, graph 1 nohead dashtype (8,8) linewidth 1.2 linecolor '#d9622b'
set arrow from {{first}} - 0.4, {{before}} to {{x}} - 0.6, {{before}} nohead dashtype solid linewidth 1.2 linecolor '#d9622b'
set arrow from {{x}} - 0.4, {{after}} to {{next}} - 0.6, {{after}} nohead dashtype solid linewidth 1.2 linecolor '#d9622b'
{{?name}}
set label '{{name}}' at {{x}}, graph 1.08 {{?is_late}}right offset 2,0{{/is_late}}{{^is_late}}center{{/is_late}} font 'sans-serif:Bold,11'
{{/name}}
{{/steps}}
$points << END
{{#points}}
{{x}} {{y}} {{error}}
{{/points}}
END
$others << END
{{#others}}
{{x}} {{y}}
{{/others}}
END
$tonight << END
{{tonight.x}} {{tonight.y}}
END
plot {{?points}}{{?is_sampled}}$points using 1:($2 - $3):($2 + $3) with filledcurves fillstyle transparent solid 0.18 noborder linecolor '#3d7bd9', {{/is_sampled}}$points using 1:2 with linespoints pointtype 7 pointsize 0.45 linewidth 1.4 linecolor '#3d7bd9', {{/points}}\
     {{?others}}$others using 1:2 with points pointtype 2 pointsize 0.9 linewidth 2 linecolor '#8892a0', {{/others}}\
     $tonight using 1:2 with points pointtype 6 pointsize 1.1 linewidth 1.4 linecolor '#3d7bd9'
