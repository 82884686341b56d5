proc summary data=mem.x nway;
  class id4 id5;
  var v3;
  output out=mem.result(drop=_type_ _freq_) median=median_v3 std=sd_v3;
run;
