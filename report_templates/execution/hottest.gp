{{>parts/bars.gp}}
most = {{most|hundredths}}
set xrange [0:most]
set xtics 0, most > 50 ? 20 : most > 25 ? 10 : most > 10 ? 5 : most > 4 ? 2 : 0.5
plot $bars using 2:0:(0):2:($0 - 0.32):($0 + 0.32):ytic(1) with boxxyerror linecolor '#3d7bd9', \
     $bars using 2:0:3 with labels left offset 0.6,0
