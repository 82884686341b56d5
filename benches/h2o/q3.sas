proc summary data=mem.x nway;
  class id3;
  var v1 v3;
  output out=mem.result(drop=_type_ _freq_) sum(v1)=v1 mean(v3)=v3;
run;
