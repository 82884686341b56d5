//! Messages, and what a transport promises.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::datatypes::{Float64Type, Int32Type, UInt16Type};
use maser_actions::Error;
use maser_actions::nodes::transport::{Call, Decoder, Fault, Handler, InProcess, Message, Node, Peers, Transport};
use maser_engine::CancelToken;
use serde::{Deserialize, Serialize};

fn bytes_of(message: &Message) -> Vec<u8> {
    message.encode().unwrap().iter().flat_map(|piece| piece.as_slice()).copied().collect()
}

#[test]
fn a_message_keeps_every_bit_however_its_bytes_are_cut() {
    let tagged = maser_missing::with_tag('B').unwrap();
    let doubles = Float64Array::new(vec![-0.0, tagged].into(), Some(NullBuffer::from(vec![true, false])));
    let words = DictionaryArray::<UInt16Type>::from_iter([Some("a"), None, Some("b"), Some("a")]);
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), None]), None, Some([None, Some(4)])]);
    let arrays: Vec<ArrayRef> = vec![
        Arc::new(doubles),
        Arc::new(words.slice(1, 3)),
        Arc::new(words),
        Arc::new(StringViewArray::from(vec!["a text too long for a view", "short", "another long text"]).slice(1, 2)),
        Arc::new(lists.slice(1, 2)),
        Arc::new(BooleanArray::from(vec![true, false, true]).slice(1, 2)),
        Arc::new(NullArray::new(3)),
        new_empty_array(&arrow::datatypes::DataType::Date32),
    ];
    let bytes = bytes_of(&Message::new(&(tagged, f64::INFINITY), arrays.clone()).unwrap()).repeat(2);
    for cut in [1, 7, 100, bytes.len()] {
        let mut decoder = Decoder::default();
        let messages: Vec<Message> = bytes.chunks(cut).flat_map(|piece| decoder.feed(piece).unwrap()).collect();
        assert!(messages.len() == 2 && decoder.is_between_messages());
        for message in messages {
            let (missing, infinite): (f64, f64) = message.head().unwrap();
            assert_eq!((missing.to_bits(), infinite), (tagged.to_bits(), f64::INFINITY));
            assert_eq!(message.arrays, arrays);
            assert_eq!(message.arrays[0].as_primitive::<Float64Type>().value(1).to_bits(), tagged.to_bits());
            let entries = |array: usize| message.arrays[array].as_any_dictionary().values();
            assert!(Arc::ptr_eq(entries(1), entries(2)));
        }
    }
}

#[test]
fn a_slice_of_text_travels_without_the_other_rows() {
    let texts = StringViewArray::from_iter_values((0..10_000).map(|row| format!("the text of row {row}")));
    assert!(bytes_of(&Message::new(&(), vec![Arc::new(texts.slice(5, 2))]).unwrap()).len() < 1000);
}

#[derive(Serialize, Deserialize)]
enum Request {
    Count(usize),
    Ask(Node),
    Fail,
    Panic,
}

struct Counter {
    peers: Arc<dyn Peers>,
    stopped: Mutex<Sender<bool>>,
}

impl Handler for Counter {
    fn handle(&self, request: Message, call: &Call) -> maser_actions::Result<()> {
        match request.head()? {
            Request::Count(count) => {
                let outcome = (0..count).try_for_each(|number| call.reply(Message::new(&number, Vec::new())?));
                if outcome.is_err() {
                    self.stopped.lock().unwrap().send(call.cancel_token().is_cancelled()).ok();
                }
                Ok(outcome?)
            }
            Request::Ask(other) => {
                let reply = self.peers.send(&other, message(&Request::Count(1)), call.cancel_token()).one()?;
                Ok(call.reply(reply)?)
            }
            Request::Fail => Err(Error::NoInput),
            Request::Panic => panic!("on request"),
        }
    }
}

fn message(request: &Request) -> Message {
    Message::new(request, Vec::new()).unwrap()
}

fn counters(stopped: Sender<bool>) -> (Arc<InProcess>, Vec<Node>) {
    let cluster =
        InProcess::start(2, move |_, peers| Ok(Arc::new(Counter { peers, stopped: stopped.clone().into() }))).unwrap();
    let nodes = cluster.workers().unwrap();
    (cluster, nodes)
}

#[test]
fn replies_come_in_order_and_stop_when_nobody_waits() {
    let (stopped, stops) = channel();
    let ((cluster, nodes), cancel) = (counters(stopped), CancelToken::default());
    let requests = nodes.iter().map(|node| (node.clone(), message(&Request::Count(50)))).collect();
    for replies in cluster.call(requests, &cancel).all().unwrap() {
        assert!(replies.iter().map(|reply| reply.head::<usize>().unwrap()).eq(0..50));
    }
    let mut endless = cluster.send(&nodes[0], message(&Request::Count(usize::MAX)), &cancel);
    assert!(endless.next_of(0).unwrap().is_some());
    cancel.cancel();
    assert_eq!(endless.any().unwrap_err(), Fault::Cancelled);
    drop(endless);
    assert!(stops.recv().unwrap());
}

#[test]
fn a_failure_is_never_the_end_of_the_replies() {
    let ((cluster, nodes), cancel) = (counters(channel().0), CancelToken::default());
    let fault = |node: &Node, request| cluster.send(node, message(&request), &cancel).all().unwrap_err().to_string();
    assert_eq!(fault(&nodes[0], Request::Fail), "worker worker-1: there is no input to load");
    assert_eq!(fault(&nodes[0], Request::Panic), "worker worker-1: internal error: on request");

    let endless = cluster.send(&nodes[1], message(&Request::Count(usize::MAX)), &cancel);
    cluster.restart(1).unwrap();
    assert!(matches!(endless.all(), Err(Fault::Lost { node, .. }) if node == nodes[1]));
    assert_eq!(fault(&nodes[0], Request::Ask(nodes[1].clone())), "worker worker-2 is lost: it has stopped");
    let restarted = cluster.workers().unwrap().remove(1);
    assert!(cluster.send(&nodes[0], message(&Request::Ask(restarted)), &cancel).one().is_ok());
}
