proc summary data=mem.x nway;
  class id3;
  var v1 v2;
  output out=ends max(v1)=v1 min(v2)=v2;
run;
data mem.result(keep=id3 range_v1_v2);
  set ends;
  range_v1_v2 = v1 - v2;
run;
