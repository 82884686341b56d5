data mem.result(partition=(id6) keep=id6 v3);
  set mem.x(keep=id6 v3 partition=(id6) orderby=(descending v3));
  by id6;
  if first.id6 then place = 0;
  place + 1;
  if place <= 2;
run;
