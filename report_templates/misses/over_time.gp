reset
wide = 1280; row = 44; left_pixels = 130.0
{{>misses/lanes.gp}}
{{>misses/time_axis.gp}}
last = {{columns}} * width * 0.9999
$lanes << END
{{#lanes}}
{{name}} {{most}}
{{/lanes}}
END
$bars << END
{{#bars}}
{{lane}} {{column}} {{height}}
{{/bars}}
END
plot $lanes using (0):($0 + 0.55):(0):(last):($0 + 0.9):($0 + 0.925):ytic(1) with boxxyerror linecolor '#d0d5dd', \
     $bars using ($2 * width):1:($2 * width):(($2 + 0.88) * width):($1 + 0.87 - 0.72 * $3):($1 + 0.9):($1 > 0 ? 0x3d7bd9 : 0x97a2b3) with boxxyerror linecolor rgb variable, \
     $lanes using (last):($0 + 0.55):(strcol(2)) with labels left offset 1,0
