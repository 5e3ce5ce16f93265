; llc flags: -mtriple=amdgcn-- -mcpu=gfx1150
define double @f(double %p0) {
  %v0 = fcmp olt double %p0, 0.0
  %v1 = select i1 %v0, double %p0, double 0.0
  ret double %v1
}
