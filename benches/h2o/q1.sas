proc summary data=mem.x nway;
  class id1;
  var v1;
  output out=mem.result(drop=_type_ _freq_) sum=v1;
run;
