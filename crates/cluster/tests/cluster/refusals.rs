use std::fs;
use std::path::{Path, PathBuf};

use arrow_flight::flight_service_client::FlightServiceClient;
use datafusion_distributed::GetWorkerInfoRequest;
use datafusion_distributed::grpc::{BoxCloneSyncChannel, create_worker_client};
use maser_actions::nodes::transport::{Peers, Transport};
use maser_cluster::{Cluster, Error, Security};
use maser_engine::CancelToken;
use tonic::Code;
use tonic::transport::Endpoint;

use crate::{Request, connect, context, message, security, start, start_at};

/// The files of a new certificate for loopback that signs itself, and of its key.
fn certificate(folder: &Path, name: &str) -> (PathBuf, PathBuf) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let paths = (folder.join(format!("{name}.pem")), folder.join(format!("{name}.key")));
    fs::write(&paths.0, made.cert.pem()).unwrap();
    fs::write(&paths.1, made.signing_key.serialize_pem()).unwrap();
    paths
}

fn refusal(cluster: maser_cluster::Result<Cluster>) -> String {
    cluster.err().expect("a refusal").to_string()
}

#[test]
fn the_secret_must_be_there_and_the_same() {
    assert!(matches!(Security::new(" \n"), Err(Error::NoSecret)));
    let (worker, _) = start();
    assert_eq!(
        refusal(connect(&[&worker], &Security::new("another").unwrap())),
        format!("cannot use worker {}: it has another secret (MASER_CLUSTER_TOKEN)", worker.address())
    );
}

#[tokio::test]
async fn no_service_answers_without_the_secret() {
    let (worker, _) = start();
    let channel = Endpoint::from_shared(format!("http://{}", worker.address())).unwrap().connect().await.unwrap();
    let exchanged = FlightServiceClient::new(channel.clone()).do_exchange(futures::stream::empty()).await;
    assert_eq!(exchanged.unwrap_err().code(), Code::Unauthenticated);
    let asked = create_worker_client(BoxCloneSyncChannel::new(channel)).get_worker_info(GetWorkerInfoRequest {}).await;
    assert!(asked.is_err_and(|error| error.to_string().contains("another secret")));
}

#[test]
fn addresses_are_checked_before_anything_is_sent() {
    let reach = |addresses: &[&str]| Cluster::connect(addresses, &security(), context().observer());
    assert!(matches!(reach(&[]), Err(Error::NoWorkers)));
    for wrong in ["", "localhost", "localhost:x", "localhost:70000", "http://localhost:1", "user@localhost:1"] {
        assert!(matches!(reach(&[wrong]), Err(Error::Address(_))), "{wrong}");
    }
    assert!(matches!(start_at("0.0.0.0:0", &security()), Err(Error::Exposed(_))));

    let (worker, _) = start();
    let (number, name) = (worker.address().to_string(), format!("localhost:{}", worker.address().port()));
    assert_eq!(refusal(reach(&[&number, &name])), format!("one worker is named twice, as {number} and as {name}"));
}

#[test]
fn tls_reaches_only_workers_that_are_trusted() {
    let folder = tempfile::tempdir().unwrap();
    let ((ours, key), (theirs, _)) = (certificate(folder.path(), "ours"), certificate(folder.path(), "theirs"));
    assert!(matches!(security().trusting(&key), Err(Error::TlsFile { .. })));
    assert!(matches!(start_at("127.0.0.1:0", &security().serving(&ours, &key).unwrap()), Err(Error::HalfTls)));

    let trusting = security().trusting(&ours).unwrap();
    let serving = trusting.clone().serving(&ours, &key).unwrap();
    let [first, second] = [(); 2].map(|()| start_at("127.0.0.1:0", &serving).unwrap().0);
    let cluster = connect(&[&first, &second], &trusting).unwrap();
    let nodes = cluster.workers().unwrap();
    let relay = vec![(nodes[0].clone(), message(&Request::Relay(nodes[1].clone())))];
    assert!(cluster.call(relay, &CancelToken::default()).one().is_ok());

    assert!(refusal(connect(&[&first], &security().trusting(theirs).unwrap())).contains("certificate"));
    assert!(refusal(connect(&[&first], &security())).contains("agree on TLS"));
    assert!(refusal(connect(&[&start().0], &trusting)).contains("agree on TLS"));
}

#[test]
fn a_worker_that_only_its_peer_cannot_reach_keeps_its_seat() {
    let folder = tempfile::tempdir().unwrap();
    let certificates = ["first", "second"].map(|name| certificate(folder.path(), name));
    let both = folder.path().join("both.pem");
    fs::write(&both, certificates.each_ref().map(|(pem, _)| fs::read(pem).unwrap()).concat()).unwrap();
    // Each worker trusts only itself.
    let [first, second] = certificates.map(|(pem, key)| {
        start_at("127.0.0.1:0", &security().trusting(&pem).unwrap().serving(&pem, key).unwrap()).unwrap().0
    });
    let cluster = connect(&[&first, &second], &security().trusting(both).unwrap()).unwrap();
    let (nodes, cancel) = (cluster.workers().unwrap(), CancelToken::default());

    let relay = message(&Request::Relay(nodes[1].clone()));
    for replies in
        [cluster.send(&nodes[0], relay.clone(), &cancel), cluster.call(vec![(nodes[0].clone(), relay)], &cancel)]
    {
        let fault = replies.one().unwrap_err().to_string();
        assert!(fault.starts_with(&format!("worker {} got no answer from worker {}: ", nodes[0], nodes[1])), "{fault}");
    }
    assert_eq!(cluster.workers().unwrap(), nodes);
}
