//! Threads for requests and checks. A job never waits for another, so a slow one blocks nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam_channel::{Receiver, Sender, unbounded};

type Job = Box<dyn FnOnce() + Send>;

/// Beyond this many at once, jobs do queue.
const MAX_THREADS: usize = 16;

pub struct Pool {
    sender: Sender<Job>,
    receiver: Receiver<Job>,
    unfinished: Arc<AtomicUsize>,
    threads: usize,
}

impl Pool {
    pub fn new() -> Self {
        let (sender, receiver) = unbounded();
        Self { sender, receiver, unfinished: Arc::default(), threads: 0 }
    }

    pub fn spawn(&mut self, job: impl FnOnce() + Send + 'static) {
        if self.unfinished.fetch_add(1, Ordering::AcqRel) >= self.threads
            && self.threads < MAX_THREADS
        {
            let (jobs, unfinished) = (self.receiver.clone(), self.unfinished.clone());
            let started = std::thread::Builder::new().stack_size(riddle_driver::STACK_BYTES).spawn(
                move || {
                    for job in jobs {
                        job();
                        unfinished.fetch_sub(1, Ordering::AcqRel);
                    }
                },
            );
            self.threads += usize::from(started.is_ok());
        }
        self.sender.send(Box::new(job)).expect("the pool holds a receiver");
    }
}
