reset
wide = 1280; row = {{count}} > 20 ? 15 : 24; left_pixels = 260.0
{{>misses/lanes.gp}}
{{>misses/time_axis.gp}}
set ytics font ',10'
$rows << END
{{#rows}}
{{name}}
{{/rows}}
END
$cells << END
{{#cells}}
{{row}} {{column}} {{heat}}
{{/cells}}
END
{{! One colour in four strengths reads the same on a light page and a dark one. }}
level(heat) = heat > 0.999 ? 4 : floor(heat * 4) + 1
plot $rows using (0):($0 + 0.5):(0):({{columns}} * width):($0 + 0.48):($0 + 0.52):ytic(1) with boxxyerror linecolor '#d0d5dd', \
     for [step = 1:4] $cells using ($2 * width):(level($3) == step ? $1 : NaN):($2 * width):(($2 + 0.94) * width):($1 + 0.06):($1 + 0.94) \
         with boxxyerror linecolor '#e0622d' fillstyle transparent solid 0.25 * step noborder
