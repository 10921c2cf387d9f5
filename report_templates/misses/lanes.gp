{{! Starts a chart of `count` rows, the first at the top. `wide` and `row` are sizes in pixels. }}
set encoding utf8
tall = {{count}} * row + 36.0
set terminal svg size wide,tall dynamic noenhanced font 'sans-serif,12' background '#ffffff'
set lmargin at screen left_pixels / wide
set rmargin at screen 1 - 70.0 / wide
set tmargin at screen 1 - 4 / tall
set bmargin at screen 30 / tall
unset key
set border 0
set tics scale 0 nomirror
set grid xtics back linetype 1 linecolor '#d0d5dd' linewidth 0.6
set yrange [{{count}}:0]
set style fill solid noborder
