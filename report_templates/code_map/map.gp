reset
set encoding utf8
set terminal svg size 1280,({{count}} * 66 + 8) dynamic noenhanced font 'sans-serif,12' background '#ffffff'
set lmargin at screen 0.16
set rmargin at screen 0.99
set tmargin at screen 0.99
set bmargin at screen 0.01
unset key
unset xtics
set border 0
set ytics scale 0 nomirror
set xrange [0:1]
set yrange [{{count}}:0]
set style fill solid noborder
$lanes << END
{{#lanes}}
{{name}} {{start}} {{end}}
{{/lanes}}
END
$columns << END
{{#columns}}
{{lane}} {{place}} {{count}}
{{/columns}}
END
floor_at = 0.7
height(runs) = 0.08 + 0.54 * log(runs) / log({{most}}.0 + 1)
plot $lanes using (0):($0 + 0.45):(0):(1):($0 + floor_at):($0 + floor_at + 0.025):ytic(1) with boxxyerror linecolor '#d0d5dd', \
     $columns using 2:1:2:($2 + 0.85 * {{column_width}}):($1 + floor_at - height($3)):($1 + floor_at) with boxxyerror linecolor '#3d7bd9', \
     $lanes using (0):($0 + 0.86):(strcol(2)) with labels left font ',10', \
     $lanes using (1):($0 + 0.86):(strcol(3)) with labels right font ',10'
