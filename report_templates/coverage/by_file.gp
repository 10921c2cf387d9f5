{{>parts/bars.gp}}
set xrange [0:100]
set xtics 25
plot $bars using 2:0:2:(100):($0 - 0.32):($0 + 0.32) with boxxyerror linecolor '#f0c9b0', \
     $bars using 2:0:(0):2:($0 - 0.32):($0 + 0.32):ytic(1) with boxxyerror linecolor '#1f9470', \
     $bars using (100):0:3 with labels left offset 0.6,0
