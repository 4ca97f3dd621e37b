! Flux (Jy) Radius (mas)  Theta (deg)
2.0v 0 0 0.3v 1 0 1 15e9 -0.5v
0.5v 2.5v \
 65v ! knot
