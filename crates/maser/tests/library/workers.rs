use maser::{Maser, Security, Table};

use crate::{flights, maser};

#[test]
fn tables_and_sessions_on_workers_give_the_same_bits() {
    let (security, hosts) = (Security::new("the test's secret").unwrap(), [maser(), maser()]);
    let workers = hosts.each_ref().map(|host| host.start_worker("127.0.0.1:0", &security).unwrap());
    let addresses = workers.each_ref().map(|worker| worker.address().to_string());
    let coordinator = maser().with_workers(&addresses, &security).unwrap();

    let (spread, local) = (flights(&coordinator), flights(&maser()));
    let held: usize = hosts.iter().map(Maser::memory_used).sum();
    assert!(held > 8 * spread.rows() && coordinator.memory_used() < held / 10);
    let delays = |table: &Table| table.summary(["arr_delay"]).by_partition().run().unwrap().to_batch().unwrap();
    assert_eq!(delays(&spread), delays(&local));

    let mut session = coordinator.session().unwrap();
    session.set_table("flights", &spread).unwrap();
    session.run("data again; set flights; run;").unwrap();
    assert_eq!(session.table("again").unwrap().to_batch().unwrap(), local.to_batch().unwrap());

    workers.into_iter().for_each(maser::Worker::stop);
    assert!(spread.to_batch().unwrap_err().to_string().contains("is lost"));
}
