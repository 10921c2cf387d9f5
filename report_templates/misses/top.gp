{{>parts/bars.gp}}
set terminal svg size 430,({{count}} * 24 + 36) dynamic noenhanced font 'sans-serif,11' background '#ffffff'
set lmargin at screen 0.38
set xrange [0:100]
set xtics 0, 50
plot $bars using 2:0:(0):2:($0 - 0.32):($0 + 0.32):ytic(1) with boxxyerror linecolor '#3d7bd9', \
     $bars using 2:0:3 with labels left offset 0.6,0
