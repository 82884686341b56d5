//! The replies to some requests, with a short queue for each.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};
use std::time::Duration;

use maser_engine::CancelToken;

use super::{Fault, Message};

/// The replies of one node that may wait for the caller.
const QUEUE_LENGTH: usize = 4;
/// A cancel token wakes nobody, so it is looked at this often.
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

/// The caller's side of some requests. The first fault of any of them ends all.
///
/// An answer is whole only once its end has been read. Dropping this cancels the handlers, and does not wait for them.
#[must_use = "dropping this cancels the requests"]
pub struct Replies {
    shared: Arc<Shared>,
    cancel: CancelToken,
    requests: usize,
    /// Whose queue is looked at first, so that no node is starved.
    turn: usize,
}

/// For a transport: where the replies to one request go. Dropping it without an [`end`](Self::end) is a fault.
pub struct Inlet {
    shared: Arc<Shared>,
    request: usize,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    abandoned: CancelToken,
}

struct State {
    queues: Vec<Queue>,
    fault: Option<Fault>,
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<Message>,
    ended: bool,
    wakers: Vec<Waker>,
}

impl Queue {
    fn wait<T>(&mut self, waker: &Waker) -> Poll<T> {
        if !self.wakers.iter().any(|known| known.will_wake(waker)) {
            self.wakers.push(waker.clone());
        }
        Poll::Pending
    }

    fn wake(&mut self) {
        self.wakers.drain(..).for_each(Waker::wake);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Replies {
    /// For a transport: the replies to so many requests, and the inlet of each.
    pub fn new(requests: usize, cancel: &CancelToken) -> (Self, Vec<Inlet>) {
        let state = Mutex::new(State { queues: (0..requests).map(|_| Queue::default()).collect(), fault: None });
        let shared = Arc::new(Shared { state, changed: Condvar::new(), abandoned: CancelToken::default() });
        let inlets = (0..requests).map(|request| Inlet { shared: shared.clone(), request }).collect();
        (Self { shared, cancel: cancel.clone(), requests, turn: 0 }, inlets)
    }

    /// For a transport: the replies to one request, and its inlet.
    pub fn single(cancel: &CancelToken) -> (Self, Inlet) {
        let (replies, mut inlets) = Self::new(1, cancel);
        (replies, inlets.remove(0))
    }

    /// Waits for a reply to any request, and gives it with the request's number. `None` once all have ended.
    pub fn any(&mut self) -> Result<Option<(usize, Message)>, Fault> {
        self.turn += 1;
        self.wait(self.turn..self.turn + self.requests)
    }

    /// Waits for the next reply to one request. `None` once that has ended. Other nodes may stall meanwhile.
    pub fn next_of(&mut self, request: usize) -> Result<Option<Message>, Fault> {
        Ok(self.wait(request..request + 1)?.map(|(_, message)| message))
    }

    /// Waits for all to end, and gives the replies to each request.
    pub fn all(mut self) -> Result<Vec<Vec<Message>>, Fault> {
        let mut replies = vec![Vec::new(); self.requests];
        while let Some((request, message)) = self.any()? {
            replies[request].push(message);
        }
        Ok(replies)
    }

    /// Waits for all to end, and gives the one reply that there must be.
    pub fn one(self) -> Result<Message, Fault> {
        let replies: Vec<Message> = self.all()?.into_iter().flatten().collect();
        let [reply] = replies.try_into().map_err(|_| Fault::garbled("exactly one reply was expected"))?;
        Ok(reply)
    }

    fn wait(&self, turns: Range<usize>) -> Result<Option<(usize, Message)>, Fault> {
        let requests = || turns.clone().map(|turn| turn % self.requests);
        let mut state = self.shared.state();
        loop {
            if self.cancel.is_cancelled() {
                return Err(Fault::Cancelled);
            }
            if let Some(fault) = &state.fault {
                return Err(fault.clone());
            }
            for request in requests() {
                if let Some(message) = state.queues[request].messages.pop_front() {
                    state.queues[request].wake();
                    return Ok(Some((request, message)));
                }
            }
            if requests().all(|request| state.queues[request].ended) {
                return Ok(None);
            }
            state = self.shared.changed.wait_timeout(state, CANCEL_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        self.shared.abandoned.cancel();
        self.shared.state().queues.iter_mut().for_each(Queue::wake);
    }
}

impl Inlet {
    /// Hands a reply over once there is room. It fails as cancelled if nobody waits for it.
    pub async fn put(&self, reply: Message) -> Result<(), Fault> {
        let mut reply = Some(reply);
        poll_fn(|context| {
            let queue = &mut self.shared.state().queues[self.request];
            if self.shared.abandoned.is_cancelled() || queue.ended {
                return Poll::Ready(Err(Fault::Cancelled));
            }
            if queue.messages.len() >= QUEUE_LENGTH {
                return queue.wait(context.waker());
            }
            queue.messages.extend(reply.take());
            self.shared.changed.notify_one();
            Poll::Ready(Ok(()))
        })
        .await
    }

    /// Completes once the caller has dropped its side.
    pub async fn abandoned(&self) {
        poll_fn(|context| {
            let queue = &mut self.shared.state().queues[self.request];
            if self.shared.abandoned.is_cancelled() { Poll::Ready(()) } else { queue.wait(context.waker()) }
        })
        .await;
    }

    /// Says how the request ended. Only the first end counts.
    pub fn end(&self, outcome: Result<(), Fault>) {
        let mut state = self.shared.state();
        if !std::mem::replace(&mut state.queues[self.request].ended, true) {
            state.fault = state.fault.take().or(outcome.err());
            self.shared.changed.notify_one();
        }
    }

    pub(super) fn abandoned_token(&self) -> CancelToken {
        self.shared.abandoned.clone()
    }
}

impl Drop for Inlet {
    fn drop(&mut self) {
        self.end(Err(Fault::garbled("the replies stopped before their end")));
    }
}
