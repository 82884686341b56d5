proc summary data=mem.x nway;
  class id1 id2 id3 id4 id5 id6;
  var v3;
  output out=mem.result(drop=_type_ _freq_) sum=v3 n=count;
run;
