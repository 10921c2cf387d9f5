{{>parts/bars.gp}}
set xrange [0:{{most|hundredths}}]
set xtics ({{most|hundredths}} > 50 ? 20 : {{most|hundredths}} > 25 ? 10 : {{most|hundredths}} > 10 ? 5 : {{most|hundredths}} > 4 ? 2 : 0.5)
plot $bars using 2:0:(0):2:($0 - 0.32):($0 + 0.32):ytic(1) with boxxyerror linecolor '#3d7bd9', \
     $bars using 2:0:3 with labels left offset 0.6,0
