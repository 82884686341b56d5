use std::time::Duration;

use maser_actions::{Catalog, DeleteRows, Error, Lifetime, TableName, Update};

use crate::{context, integers, table, values};

#[test]
fn requests_carry_their_code_as_text() {
    let ctx = context();
    let rows = table(&ctx, vec![("x", integers(1..=4))]);
    let json = r#"{"rows":{"conditions":["x > 2"],"temporary":null},"changes":[{"when":null,"values":[["x","-x"]]}],"code":"x = 2 * x"}"#;
    let update: Update = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&update).unwrap(), json);
    let updated = update.run(&ctx, &rows).unwrap();
    assert_eq!((updated.rows, values(&ctx, &updated.table, "x")), (2, vec![1, 2, -6, -8]));

    let delete: DeleteRows = serde_json::from_str(r#"{"rows":{"conditions":["x < 0"]},"deletion":"purge"}"#).unwrap();
    assert_eq!(values(&ctx, &delete.run(&ctx, &updated.table).unwrap().table, "x"), [1, 2]);
}

#[test]
fn a_table_goes_when_its_lifetime_is_over() {
    let (ctx, catalog, name) = (context(), Catalog::default(), TableName::new("work", "t"));
    let store = || catalog.replace(&ctx, &name, || Ok::<_, Error>(table(&ctx, vec![("x", integers(1..=4))]))).map(drop);
    for (duration, stays) in [(Duration::MAX, true), (Duration::ZERO, false)] {
        store().unwrap();
        catalog.set_lifetime(&ctx, &name, Some(Lifetime { duration, from_last_use: true })).unwrap();
        assert_eq!(catalog.contains(&name), stays);
    }
    assert_eq!(ctx.budget().used(), 0);
    store().unwrap();
    assert!(catalog.contains(&name));
}
