reset
wide = 620; row = 46; left_pixels = 150.0
{{>misses/lanes.gp}}
from = 2.0 ** floor(log({{least}}) / log(2))
to = 2.0 ** (floor(log({{most}}) / log(2) + 1e-9) + 1)
set logscale x 2
set xrange [from:to]
set xtics from, to / from > 600 ? 4 : 2
unset mxtics
set format x '%.0f'
$lanes << END
{{#lanes}}
{{name}} {{figure}}
{{/lanes}}
END
$bars << END
{{#bars}}
{{lane}} {{from}} {{to}} {{height}}
{{/bars}}
END
plot $lanes using (from):($0 + 0.6):(from):(to):($0 + 0.9):($0 + 0.92):ytic(1) with boxxyerror linecolor '#d0d5dd', \
     $bars using 2:1:2:($3 * 0.985):($1 + 0.87 - 0.72 * $4):($1 + 0.9) with boxxyerror linecolor '#3d7bd9', \
     $lanes using (to * 0.999):($0 + 0.6):(strcol(2)) with labels left offset 1,0
