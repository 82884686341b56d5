use maser_syntax::tree::Statement;
use maser_syntax::tree::expression::{Among, Argument, Constant, Expression, Listed, Term};
use maser_syntax::tree::step::{Action, Block, Declaration, Header, Step};
use maser_syntax::{Error, MAX_BLOCK_DEPTH, MAX_EXPRESSION_DEPTH, Scope, Spanned, StepBuilder, parse};

use crate::{describe, read};

fn step(body: &str) -> Result<Step, Error> {
    let statements = read(body).into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut builder = StepBuilder::new(Spanned::new(Header::default(), statements[0].span()));
    for tokens in statements {
        let Statement::Step(clauses) = parse(&tokens, Scope::DataStep)? else { panic!("{body} left the step") };
        builder.push(clauses)?;
    }
    builder.finish()
}

pub fn action(statement: &str) -> Action {
    step(statement).unwrap_or_else(|error| panic!("{statement}: {}", describe(&error))).body.remove(0).value
}

fn list<'a>(head: &str, operands: impl IntoIterator<Item = &'a Expression>) -> String {
    format!("({head} {})", operands.into_iter().map(show).collect::<Vec<_>>().join(" "))
}

fn show_constant(constant: &Constant) -> String {
    match constant {
        Constant::Number(number) | Constant::Moment(number, _) => number.to_string(),
        Constant::Integer(integer) => format!("{integer}i"),
        Constant::Missing(tag) => format!(".{tag}"),
        Constant::Text(text) => format!("'{text}'"),
    }
}

/// An expression in prefix form.
fn show(expression: &Expression) -> String {
    match &expression.value {
        Term::Constant(constant) => show_constant(constant),
        Term::Variable(name) => name.clone(),
        Term::First(name) => format!("first:{name}"),
        Term::Last(name) => format!("last:{name}"),
        Term::Element(name, subscripts) => list(&format!("{}[]", name.value), subscripts),
        Term::Call(name, arguments) => {
            let arguments = arguments.iter().map(|argument| match argument {
                Argument::Value(value) => show(value),
                Argument::Omitted => "_".to_owned(),
                Argument::Format(format, modifier) => format!("{}:{modifier:?}", format.value),
                Argument::Of(list) => {
                    let arrays = list.iter().filter(|item| matches!(item.value, Listed::Array(_))).count();
                    format!("of:{}+{arrays}", list.len() - arrays)
                }
            });
            format!("{}({})", name.value, arguments.collect::<Vec<_>>().join(" "))
        }
        Term::Member(member) => list(&member.name.value, member.arguments.iter().flatten().map(|(_, value)| value)),
        Term::Not(operand) => list("not", [&**operand]),
        Term::Negate(operand) => list("-", [&**operand]),
        Term::Binary(operator, left, right) => list(&format!("{operator:?}"), [&**left, right]),
        Term::Compare(first, links) => {
            let links = links.iter().map(|(comparison, operand)| {
                format!(" {:?}{} {}", comparison.relation, if comparison.prefix { ":" } else { "" }, show(operand))
            });
            format!("[{}{}]", show(first), links.collect::<String>())
        }
        Term::In { value, among: Among::Array(array), .. } => list(&format!("in:{}", array.value), [&**value]),
        Term::In { value, among: Among::List(constants, ranges), prefix } => {
            let constants = constants.iter().map(|constant| show_constant(&constant.value)).collect::<Vec<_>>();
            list(&format!("in{} {} {ranges:?}", if *prefix { ":" } else { "" }, constants.join(",")), [&**value])
        }
        Term::And(operands) => list("and", operands),
        Term::Or(operands) => list("or", operands),
        Term::Concat(operands) => list("||", operands),
        Term::Like { value, pattern, escape } => list(&format!("like {escape:?}"), [&**value, pattern]),
        Term::Case(_) | Term::Null | Term::Sql(_) => unreachable!("only PROC SQL has these"),
    }
}

/// A block with its nesting, and the targets of its assignments.
fn outline(block: &Block) -> String {
    let branch = |block| format!("{{{}}}", outline(block));
    let statements = block.iter().map(|statement| match &statement.value {
        Action::Assign(target, _) => show(target),
        Action::Sum(target, _) => format!("{}+", show(target)),
        Action::If(branches, otherwise) => {
            let branches = branches.iter().map(|(test, block)| format!("{}?{}", show(test), branch(block)));
            format!("{}:{}", branches.collect::<Vec<_>>().join(":"), branch(otherwise))
        }
        Action::Group(block) => branch(block),
        Action::Loop(repeated) => format!("loop{}", branch(&repeated.body)),
        Action::Select(select) => {
            let choices = select.whens.iter().map(|(_, block)| block).chain(&select.otherwise);
            format!("select{}", choices.map(branch).collect::<String>())
        }
        Action::Label(name) => format!("{}:", name.value),
        other => format!("{other:?}").split('(').next().unwrap_or_default().to_owned(),
    });
    statements.collect::<Vec<_>>().join(" ")
}

#[test]
fn operators_bind_as_in_sas() {
    for (text, expected) in [
        ("-a ** 2", "(- (Power a 2))"),
        ("a ** -b ** c", "(Power a (- (Power b c)))"),
        ("20 - 4 - 3 * a <> b", "(Subtract (Subtract 20 4) (Multiply 3 (Greater a b)))"),
        ("a min b >< c", "(Lesser a (Lesser b c))"),
        ("not a = 1", "[(not a) Equal 1]"),
        (
            "1 < a <= 5 | b ^=: 'x' & c ge -1",
            "(or [1 Less a LessOrEqual 5] (and [b NotEqual: 'x'] [c GreaterOrEqual -1]))",
        ),
        ("a !! b + 1 || '' = d", "[(|| a (Add b 1) ' ') Equal d]"),
        ("a not in (1 -2, 5:8, .b) or b in: ('x')", "(or (not (in 1,-2,.B [5..=8] a)) (in: 'x' [] b))"),
        ("in in in", "(in:in in)"),
        ("a[1, b{2}] + h.find(key: first.k)", "(Add (a[] 1 (b[] 2)) (find first:k))"),
        ("sum(of a1-a3 b[*] c[2] d--f, , of)", "sum(of:3+1 (c[] 2) of:1+0 _ of)"),
        ("put(a, z5.2 -l) || put(b, $5.) || put(c, best.)", "(|| put(a z5.2:Left) put(b $5.:None) put(c best.:None))"),
        ("input(s, ?? 8.) + input(s, e8601da10.)", "(Add input(s 8.:Silent) input(s e8601da10.:None))"),
        ("f(0ffx, '41,42'x, 'a0'x, ._, ., .5, 1e3, 'a b'n)", "f(255 'AB' '\u{a0}' ._ .. 0.5 1000 a b)"),
        ("f('02jan60'd, '25:00't, '1:00:01.5pm't, '1960-01-02T00:01:00'dt)", "f(1 90000 46801.5 86460)"),
        ("f(-9007199254740993001, 9007199254740992)", "f(-9007199254740993001i 9007199254740992)"),
    ] {
        let parsed = step(&format!("x = {text};")).map(|mut step| step.body.remove(0).value);
        let found = if let Ok(Action::Assign(_, value)) = parsed { show(&value) } else { String::new() };
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn where_has_operators_of_its_own() {
    for (text, expected, adds) in [
        ("a between 5 and 1 and b <> 2", "(and [1 LessOrEqual a LessOrEqual 5] [b NotEqual 2])", false),
        ("a not between b and c", "(not (or [b LessOrEqual a LessOrEqual c] [c LessOrEqual a LessOrEqual b]))", false),
        ("same and a ? 'x' or b is not null", "(or [index(a 'x') Greater 0] (not missing(b)))", true),
        ("also a not like 'x^%' escape '^'", "(not (like Some('^') a 'x^%'))", true),
        ("also =* 'b'", "[soundex(also) Equal soundex('b')]", false),
        ("not a = 1", "(not [a Equal 1])", false),
    ] {
        let Action::Where(condition, also) = action(&format!("where {text};")) else { panic!("{text}") };
        assert_eq!((show(&condition).as_str(), also), (expected, adds));
    }
}

#[test]
fn blocks_nest_and_no_word_is_reserved() {
    for (text, expected) in [
        ("if a then x=1; else if b then do; y=1; z=1; end; else w=1; v=1;", "a?{x}:b?{y z}:{w} v"),
        ("if a then if b then x=1; else y=1; else z=1;", "a?{b?{x}:{y}}:{z}"),
        ("if a then if b then x=1; y=1; if c then; else z=1;", "a?{b?{x}:{}}:{} y c?{}:{z}"),
        ("do i=1 to 3, 7 by 2 while(a); if a then x=1; next: end;", "loop{a?{x}:{} next:}"),
        ("select(a); when(1,2) if b then x=1; when(3) do; y=1; end; otherwise; end;", "select{b?{x}:{}}{y}{}"),
        ("set=1; data+1; title=2; if then then else=1; else end=2;", "set data+ title then?{else}:{end}"),
        (
            "run(1)=2; put[1]+1; if(a)=1; put +1 a; put (a)(=); list.add(); output: output;",
            "run(1) (put[] 1)+ Subset Io Io Method output: Output",
        ),
        ("dcl hash a(ordered: 'y'), b; b = _new_ hash();", "{Object Object} Object"),
    ] {
        assert_eq!(outline(&step(text).expect(text).body), expected);
    }
}

#[test]
fn lists_of_values_keep_their_runs() {
    let Action::Declare(Declaration::Array(array)) = action("array a{0:1, 3} _temporary_ (1000000*0 2*(1, -2) 7:8);")
    else {
        panic!("this is an array")
    };
    let runs = array.initial.expect("it has values").value.into_iter();
    let runs = runs.map(|(count, value)| format!("{count}*{}", show_constant(&value))).collect::<Vec<_>>();
    assert_eq!((array.bounds, runs.join(" ")), (vec![0..=1, 1..=3], "1000000*0 1*1 1*-2 1*1 1*-2 1*7 1*8".to_owned()));
}

#[test]
fn mistakes_are_named_where_they_are() {
    for (text, expected) in [
        ("x=1; end;", "[end;] this END has no DO or SELECT"),
        ("if a then x=1; y=1; else z=1;", "[else] this ELSE does not follow an IF with THEN"),
        ("do i=1 to 2; do; end;", "[do i=1 to 2;] this DO has no END"),
        ("do; if a then end;", "[end;] END cannot follow THEN"),
        ("select; x=1; end;", "[x=1;] a SELECT holds only WHEN and OTHERWISE"),
        ("when (1) x=1;", "[when (1)] WHEN and OTHERWISE must stand directly in a SELECT"),
        ("if a x=1;", "[x] expected an operator, THEN or a semicolon"),
        ("x = (1 + ;", "[;] expected an expression"),
        ("x = 1e999;", "[1e999] `1e999` is not a number that a double can hold"),
        ("x = put(a, date9);", "[date9] expected a format"),
        ("if a is missing;", "[is] IS is an operator of WHERE alone"),
        ("length a 20;", "[20] expected a length from 2 to 8, found `20` (the length of text follows a `$`)"),
        ("retian a;", "[retian] RETIAN is not a statement (did you mean RETAIN?)"),
        ("update a;", "[update a] UPDATE takes two tables"),
        ("array a{2} (99999*(99999*(1 2)));", "[99999*(99999*(1 2))] a list is limited"),
    ] {
        let found = describe(&step(text).expect_err(text));
        assert!(found.starts_with(expected), "{text}\n   found: {found}\nexpected: {expected}");
    }
}

#[test]
fn nesting_has_a_limit_that_a_small_stack_can_bear() {
    let shapes: [fn(usize) -> String; 7] = [
        |n| format!("x = {}1;", "a + ".repeat(n)),
        |n| format!("x = {}1{};", "(".repeat(n), ")".repeat(n)),
        |n| format!("x = {}1{};", "f(".repeat(n), ")".repeat(n)),
        |n| format!("x = {}a;", "- ".repeat(n)),
        |n| format!("x = {}1;", "a ** ".repeat(n)),
        |n| format!("where {}a;", "not ".repeat(n)),
        |n| format!("x = a{};", " in (1)".repeat(n)),
    ];
    let check = move || {
        for shape in shapes {
            let (open, close) = ("do; ".repeat(MAX_BLOCK_DEPTH), " end;".repeat(MAX_BLOCK_DEPTH));
            let deepest = step(&format!("{open}{}{close}", shape(MAX_EXPRESSION_DEPTH - 1))).expect("it is in bounds");
            assert_eq!(deepest.body.len(), 1);
            assert!(step(&shape(20_000)).expect_err("it is too deep").to_string().contains("limited to 1200 levels"));
        }
        for opener in ["do; ", "if a then "] {
            let error = step(&format!("{}x=1;", opener.repeat(5_000))).expect_err("it is too deep");
            assert!(error.to_string().contains("limited to 256 levels"));
        }
        assert!(step(&format!("{}x=1;", "if a then x=1; else ".repeat(5_000))).is_ok());
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn no_mix_of_tokens_panics_or_hangs() {
    let keywords =
        "x= if where do select when array retain length format label attrib input put infile file set call dcl";
    let parts =
        "a b1 first . .a 1 2.5 0 $ 'é' '' ( ) ( ) [ ] * - + = < : , / @ # ? ~ & of in not then to between z5. _all_";
    let [keywords, parts] = [keywords, parts].map(|list| list.split(' ').collect::<Vec<_>>());
    let mut state = 1_usize;
    let mut pick = |count: usize| {
        state = state * 16_807 % 2_147_483_647;
        state % count
    };
    let mut parsed = 0;
    for _ in 0..30_000 {
        let mut text = format!("{} ", keywords[pick(keywords.len())]);
        for _ in 0..pick(8) {
            text.extend([parts[pick(parts.len())], [" ", ""][pick(2)]]);
        }
        for tokens in read(&format!("{text};")).into_iter().flatten() {
            parsed += usize::from(parse(&tokens, Scope::DataStep).is_ok());
        }
    }
    assert!(parsed > 1_000);
}

#[test]
fn a_step_comes_back_from_its_bytes() {
    use maser_syntax::pack::{pack, unpack};
    let deep = format!("{}1{}", "-(".repeat(MAX_EXPRESSION_DEPTH / 4), ")".repeat(MAX_EXPRESSION_DEPTH / 4));
    let body = format!(
        "merge a(in=x rename=(b=c)) m:; by descending k; array v[2:3] $ 4 ('é' 'b'); retain t .a;
         do i = 1 to 9007199254740993 by 0.1 until(v[i] in: ('a')); select; when (first.k) leave; end; end;
         file print termstr=crlf; put @3 t= best8. /; y = {deep};"
    );
    let original = step(&body).unwrap();
    let bytes = pack(&original);
    let copy: Step = unpack(&bytes).unwrap();
    assert_eq!(format!("{copy:?}"), format!("{original:?}"));
    assert_eq!((copy.body[5].span.line(), copy.body[5].span.text()), (3, original.body[5].span.text()));
    assert!(copy.body[0].span.shares_source(&copy.body[5].span));
    assert!((0..bytes.len()).step_by(7).all(|length| unpack::<Step>(&bytes[..length]).is_none()));
}
