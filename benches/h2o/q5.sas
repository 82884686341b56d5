proc summary data=mem.x nway;
  class id6;
  var v1 v2 v3;
  output out=mem.result(drop=_type_ _freq_) sum=;
run;
