//! Calls that take long: they give the same answers aside, within the memory limit, and stop on a cancel.

use maser_functions::Value::{Number, Text};
use maser_functions::{Fault, Value, function, routine};

use crate::caller::Caller;

fn outcome(caller: &mut Caller, name: &str, args: &[Value<'_>]) -> Result<f64, Fault> {
    caller.call(function(name).unwrap(), args)
}

#[test]
fn each_stops_on_a_cancel() {
    let (long, short) = ("a".repeat(1_000_000), "a".repeat(20_000));
    let like = format!("%{short}b");
    let calls: [(&str, &[Value<'_>]); 6] = [
        ("like", &[Text(&long), Text(&like)]),
        ("complev", &[Text(&short), Text(&"b".repeat(20_000))]),
        ("prxmatch", &[Text(r"/(?=\w*\d)a\b/"), Text(&long)]),
        ("prxmatch", &[Text(r"/(?=\w*\d)a{100}\b/"), Text(&long)]),
        ("prxparse", &[Text(&format!("/{}/", "(?:ab|c)".repeat(50_000)))]),
        ("prxchange", &[Text("s/a*b|a/c/"), Number(-1.0), Text(&long)]),
    ];
    for (name, args) in calls {
        let mut caller = Caller::new(0);
        caller.env.supervisor.is_cancelled = Box::new(|| true);
        assert_eq!(outcome(&mut caller, name, args), Err(Fault::Fatal("cancelled".into())), "{name}");
    }
}

#[test]
fn a_search_aside_finds_what_any_other_does_if_there_is_room_for_its_text() {
    let (mut caller, text) = (Caller::new(0), format!("{}b12", " ".repeat(100_000)));
    let change = [Text("s/b([0-9]{1,1000})/<$1>/"), Number(-1.0), Text(&text)];
    outcome(&mut caller, "prxchange", &change).unwrap();
    assert_eq!(caller.out, text.replace("b12", "<12>"));

    let id = Number(outcome(&mut caller, "prxparse", &[Text("/b([0-9]{1,1000})/")]).unwrap());
    assert_eq!(outcome(&mut caller, "prxmatch", &[id, Text(&text)]), Ok(100_001.0));
    outcome(&mut caller, "prxposn", &[id, Number(1.0), Text(&text)]).unwrap();
    assert_eq!(caller.out, "12");

    caller.env.supervisor.reserve = Box::new(|bytes| Err(format!("no room for {bytes}")));
    assert_eq!(outcome(&mut caller, "prxchange", &change), Err(Fault::Fatal("no room for 100003".into())));
}

#[test]
fn a_long_text_is_copied_only_where_the_next_match_is_far() {
    let (mut caller, text) = (Caller::new(0), format!("1 22 {}333", "é".repeat(500_000)));
    let id = Number(outcome(&mut caller, "prxparse", &[Text("/[0-9]{1,60}/")]).unwrap());
    caller.env.supervisor.reserve = Box::new(|_| Err("no room".into()));
    let mut next = |start| {
        let args = [id, Number(start), Number(-1.0), Text(&text), Number(0.0), Number(0.0)];
        caller
            .call(routine("prxnext").unwrap(), &args)
            .map(|_| format!("{:?}", Vec::from_iter(caller.site.assignments())))
    };
    assert_eq!(next(2.0).unwrap(), "[(1, Number(5.0)), (4, Number(3.0)), (5, Number(2.0))]");
    assert_eq!(next(5.0), Err(Fault::Fatal("no room".into())));
}
